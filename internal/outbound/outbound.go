// Package outbound makes the HTTP client for addresses that users give.
package outbound

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"syscall"
	"time"

	"rouse/internal/core"
)

// awsMetadata6 is the one metadata address of the large clouds that is not link-local.
var awsMetadata6 = netip.MustParseAddr("fd00:ec2::254")

// Vet refuses link-local addresses, where cloud machines serve their credentials. Private and
// loopback addresses pass: local models and tools live there.
func Vet(address string) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	if ip := target.Addr().Unmap(); ip.IsLinkLocalUnicast() || ip.IsLinkLocalMulticast() || ip.WithZone("") == awsMetadata6 {
		return core.Invalid("", "%s is a link-local or metadata address, which Rouse never calls", ip)
	}
	return nil
}

// NewClient makes a client that vets each address after DNS, and follows no redirect.
func NewClient() *http.Client {
	dialer := &net.Dialer{
		Timeout: 10 * time.Second,
		Control: func(_, address string, _ syscall.RawConn) error { return Vet(address) },
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = dialer.DialContext
	// Through a proxy only the proxy is dialled, so an address that is written out is vetted here.
	transport.Proxy = func(req *http.Request) (*url.URL, error) {
		if ip, err := netip.ParseAddr(req.URL.Hostname()); err == nil {
			if err := Vet(netip.AddrPortFrom(ip, 0).String()); err != nil {
				return nil, err
			}
		}
		return http.ProxyFromEnvironment(req)
	}
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 256, 128
	// Each open stream keeps both buffers, and bodies pass them by.
	transport.WriteBufferSize, transport.ReadBufferSize = 1<<10, 1<<10
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// RetryAfter gives the wait that a response asks for, up to a day.
func RetryAfter(header http.Header) time.Duration {
	var seconds float64
	if n, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		seconds = n / 1000
	} else if n, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		seconds = n
	} else if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		seconds = time.Until(at).Seconds()
	}
	if seconds > 0 { // False for NaN too.
		return time.Duration(min(seconds, 24*60*60) * float64(time.Second))
	}
	return 0
}
