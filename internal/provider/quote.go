package provider

import (
	"html"
	"net/url"
	"regexp"
	"strings"

	"rouse/internal/core"
	"rouse/internal/outside"
)

const (
	maxErrorBytes = 64 << 10
	maxQuoteChars = 500
)

var titlePattern = regexp.MustCompile(`(?i)<(?:title|h1|pre)\b[^>]*>([^<]+)`)

// quote makes outside text fit for a message: free of the key, on one line, and short.
func (x *Exchange) quote(text string) string {
	text = outside.NewScrubber(x.req.APIKey).Scrub(text)
	text = strings.Join(strings.Fields(core.Clip(text, maxErrorBytes)), " ")
	return core.Clip(text, maxQuoteChars)
}

// address quotes a URL without its user name, password and query.
func (x *Exchange) address(u *url.URL) string {
	return x.quote(u.Scheme + "://" + u.Host + u.Path)
}

// pageTitle reduces an HTML page to its title, and leaves other text alone.
func pageTitle(body string) string {
	if !strings.HasPrefix(strings.TrimLeft(body, "\uFEFF \t\r\n"), "<") {
		return body
	}
	if match := titlePattern.FindStringSubmatch(body); match != nil {
		return html.UnescapeString(match[1])
	}
	return "an HTML page"
}
