package sender

import (
	"net/http"
	"net/url"
	"strings"

	"rouse/internal/core"
)

// credentialHeaders are dropped under every scheme, since a request may carry more proofs
// than its connector checks, and proxies add their own.
var credentialHeaders = func() map[string]bool {
	names := map[string]bool{}
	for _, name := range []string{
		"cookie", "set-cookie", "proxy-authorization", "x-forwarded-authorization", "x-original-authorization",
		"api-key", "x-api-key", "x-auth-token", "x-access-token", "x-amz-security-token",
		"x-forwarded-access-token", "x-auth-request-access-token", "x-goog-iap-jwt-assertion",
		"x-amzn-oidc-accesstoken", "x-amzn-oidc-data", "cf-access-client-secret", "cf-access-jwt-assertion",
		"x-gitea-signature", "x-gogs-signature", "x-forgejo-signature", "x-slack-signature",
	} {
		names[name] = true
	}
	for i := range schemes {
		for _, p := range schemes[i].proofs {
			names[strings.ToLower(p.header)] = true
		}
	}
	return names
}()

func (s *Sender) safeHeaders(header http.Header) map[string]string {
	safe := make(map[string]string, len(header))
	for name, values := range header {
		lower := strings.ToLower(name)
		if !credentialHeaders[lower] && !strings.EqualFold(name, s.header) {
			safe[s.safeText(lower)] = s.safeText(strings.Join(values, ", "))
		}
	}
	return safe
}

func (s *Sender) safeQuery(query url.Values) map[string]string {
	safe := make(map[string]string, len(query))
	for name, values := range query {
		if !strings.EqualFold(name, tokenParam) {
			safe[s.safeText(name)] = s.safeText(strings.Join(values, ", "))
		}
	}
	return safe
}

func (s *Sender) safeText(text string) string { return s.scrubber.scrub(core.CleanText(text)) }
