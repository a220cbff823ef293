package outside_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/outside"
)

func TestScrubbing(t *testing.T) {
	scrubber := outside.NewScrubber("abcd", "abcd/ef+\"g\n", "on", "")
	assert.Equal(t, "[redacted] [redacted] [redacted] [redacted] only \uFFFD",
		scrubber.Quote("abcd/ef+\"g abcd%2Fef%2B%22g\n\tabcd/ef+\\\"g abcd only \x00"))
	assert.Equal(t, "as is\n", outside.NewScrubber().Scrub("as is\n"))
}

func TestSendKnowsWhetherARequestLeft(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	send := func() bool {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, nil)
		require.NoError(t, err)
		_, sent, err := outside.Send(&http.Client{}, req) //nolint:bodyclose // There is no response.
		require.Error(t, err)
		return sent
	}
	assert.True(t, send())
	server.Close()
	assert.False(t, send())
}
