package outbound_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"rouse/internal/outbound"
)

// Vet only reads the text of an address: nothing here opens a connection.
func TestVet(t *testing.T) {
	for _, address := range []string{"127.0.0.1:11434", "[::1]:80", "10.0.0.5:443", "192.168.1.9:8000", "[fd00::1]:80", "203.0.113.7:443"} {
		assert.NoError(t, outbound.Vet(address), address)
	}
	for _, address := range []string{
		"169.254.0.1:80", "169.254.255.254:443", "[::ffff:169.254.0.1]:80", "[fe80::1]:80", "[fe80::1%eth0]:80",
		"224.0.0.1:80", "[ff02::1]:80", "[fd00:ec2::254]:80", "[fd00:ec2::254%eth0]:80",
	} {
		assert.ErrorContains(t, outbound.Vet(address), "link-local or metadata", address)
	}
	for _, address := range []string{"", "localhost:80", "127.0.0.1"} {
		assert.Error(t, outbound.Vet(address), "only a resolved address can pass, not %q", address)
	}
}

func TestClientFollowsNoRedirect(t *testing.T) {
	assert.ErrorIs(t, outbound.NewClient().CheckRedirect(nil, nil), http.ErrUseLastResponse)
}
