package provider_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
)

// class is a failure without its wording.
type class struct{ passing, full bool }

var lasting, passing, full = class{}, class{passing: true}, class{full: true}

func (c class) check(t *testing.T, got *core.ModelError, message string) {
	t.Helper()
	assert.Equal(t, c, class{got.Passing, got.ContextFull}, got.Message)
	assert.Contains(t, got.Message, message)
	assert.Less(t, len(got.Message), 1000)
}

func TestStatusesGetOneAttempt(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		for status, want := range map[int]class{
			400: lasting, 401: lasting, 403: lasting, 404: lasting, 413: full, 422: lasting, 501: lasting,
			408: passing, 409: passing, 429: passing, 500: passing, 502: passing, 503: passing, 529: passing,
		} {
			f, server := p.scripted(t, modeltest.Answer{Status: status, Error: "not now", RetryAfter: 1500 * time.Millisecond})
			got := f.failure()
			want.check(t, got, "not now")
			assert.Contains(t, got.Message, fmt.Sprint(status))
			assert.Equal(t, 1500*time.Millisecond, got.RetryAfter)
			assert.Len(t, server.Calls(), 1)
		}
	})
}

func TestErrorBodies(t *testing.T) {
	for name, c := range map[string]struct {
		status  int
		body    string
		want    class
		message string
	}{
		"spent credit":        {429, `{"error":{"message":"Check your plan.","code":"insufficient_quota"}}`, lasting, ": Check your plan."},
		"rate of tokens":      {429, `{"error":{"message":"Slow down, or use less of the context window."}}`, passing, "Slow down"},
		"OpenAI full":         {400, `{"error":{"message":"Too long.","code":"context_length_exceeded"}}`, full, "Too long."},
		"Anthropic full":      {400, `{"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long: 9 tokens > 8 maximum"}}`, full, "9 tokens > 8"},
		"vLLM full":           {400, `{"object":"error","message":"This model's maximum context length is 4096 tokens.","code":400}`, full, ": This model's"},
		"llama.cpp full":      {500, `{"error":{"code":500,"message":"Too big.","type":"exceed_context_size_error"}}`, full, "Too big."},
		"llama.cpp no jinja":  {500, `{"error":{"code":500,"message":"tools param requires --jinja flag"}}`, lasting, "--jinja"},
		"llama.cpp loading":   {503, `{"error":{"code":503,"message":"Loading model"}}`, passing, "Unavailable: Loading model"},
		"error is a string":   {401, `{"error":"No entry"}`, lasting, "401 Unauthorized: No entry"},
		"list of errors":      {400, `[{"error":{"code":400,"message":"Bad part"}}]`, lasting, ": Bad part"},
		"detail":              {422, `{"detail":[{"msg":"Field required"}]}`, lasting, ": Field required"},
		"unknown shape":       {400, `{"why":"odd"}`, lasting, `{"why":"odd"}`},
		"no body":             {502, ``, passing, "502 Bad Gateway"},
		"binary":              {500, "a\x00\xff\r\nb", passing, "a\uFFFD\uFFFD b"},
		"long text":           {500, strings.Repeat("word ", 1<<18), passing, "…"},
		"deep nesting":        {500, strings.Repeat("[", 1<<20), passing, "…"},
		"HTML":                {502, "\n<!DOCTYPE html><TITLE>Down &amp; out</TITLE>" + strings.Repeat("<p>x", 9999), passing, "Gateway: Down & out"},
		"HTML without title":  {403, "<html><script>x</script>", lasting, "Forbidden: an HTML page"},
		"key":                 {401, `{"error":{"message":"Wrong key: ` + testKey + `."}}`, lasting, "Wrong key: [redacted]."},
		"key in a URL":        {401, "?key=" + url.QueryEscape(testKey), lasting, "?key=[redacted]"},
		"key across the clip": {401, strings.Repeat("x", 490) + testKey, lasting, "x[redacted]"},
		"not found":           {404, "404 page not found", lasting, "check base_url and the model's name; the request went to http://127.0.0.1:"},
		"a web site":          {200, "<html><title>Open WebUI</title>", lasting, "Open WebUI (that is text/html; charset=utf-8, not an event stream: check base_url"},
		"an error as 200":     {200, `{"error":"Unexpected endpoint"}`, lasting, "Unexpected endpoint"},
	} {
		t.Run(name, func(t *testing.T) {
			eachProtocol(t, func(t *testing.T, p protocol) {
				c.want.check(t, p.raw(t, func(w http.ResponseWriter, _ *http.Request) {
					w.WriteHeader(c.status)
					_, _ = io.WriteString(w, c.body)
				}).failure(), c.message)
			})
		})
	}
}

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"7": 7 * time.Second, "0.5": time.Second / 2, "1e30": 24 * time.Hour, "Fri, 01 Jan 2500 00:00:00 GMT": 24 * time.Hour,
		"": 0, "-1": 0, "NaN": 0, "soon": 0, "Thu, 01 Jan 2015 00:00:00 GMT": 0,
	} {
		f := chat.inMemory(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", value)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		assert.Equal(t, want, f.failure().RetryAfter, value)
	}
}

func TestErrorsInsideAStream(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		f, _ := p.scripted(t, modeltest.Answer{Text: "Half", Error: "Overloaded with " + testKey})
		passing.check(t, f.failure(), "failed while answering: Overloaded with [redacted]")

		for detail, want := range map[string]class{
			`"No."`:                        passing,
			`{"message":"No.","code":400}`: lasting,
			`{"message":"No.","code":429,"type":"invalid_request_error"}`: passing,
			`{"message":"No.","type":"invalid_request_error"}`:            lasting,
			`{"message":"No.","code":"insufficient_quota"}`:               lasting,
			`{"message":"No.","code":"context_length_exceeded"}`:          full,
		} {
			want.check(t, p.streaming(t, p.say("Half"), `{"type":"error","error":`+detail+`}`, p.closing).failure(), ": No.")
		}
		lasting.check(t, p.streaming(t, "<"+testKey+">", p.closing).failure(), "an event that cannot be read")
	})
}

func TestACutStreamIsNoReply(t *testing.T) {
	const message = "ended before its closing event"
	eachProtocol(t, func(t *testing.T, p protocol) {
		used := core.Usage{Input: 50, Output: 9}
		f, _ := p.scripted(t, modeltest.Answer{Text: "All but the end", Usage: used, Cut: true})
		passing.check(t, f.failure(), message)
		reply, _ := f.complete()
		assert.Equal(t, used, reply.Usage)

		passing.check(t, p.raw(t, func(w http.ResponseWriter, _ *http.Request) {
			send(w, p.say("Half"))
			panic(http.ErrAbortHandler)
		}).failure(), message)

		whole := frames(p.say("Hi"), fmt.Sprintf(p.call, 1), p.closing)
		for end := range whole {
			passing.check(t, p.inMemory(t, func(w http.ResponseWriter, _ *http.Request) { sendRaw(w, whole[:end]) }).failure(), message)
		}
	})
}

func TestConnectionFailures(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		f := p.raw(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		f.req.BaseURL = strings.Replace(f.req.BaseURL, "//", "//name:hunter2@", 1)
		passing.check(t, f.failure(), "cannot reach the provider at http://127.0.0.1:")
		assert.NotContains(t, f.failure().Message, "hunter2")

		f.req.BaseURL = strings.Replace(f.req.BaseURL, "http", "https", 1)
		lasting.check(t, f.failure(), "HTTP response to HTTPS client")

		untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
		untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
		untrusted.StartTLS()
		defer untrusted.Close()
		lasting.check(t, p.at(t, untrusted.URL).failure(), "certificate")

		for cause, want := range map[error]class{errors.New("connection refused"): passing, core.Forbidden("not this host"): lasting} {
			f.model = p.newModel(&http.Client{Transport: roundTrip(func(*http.Request) (*http.Response, error) { return nil, cause })})
			want.check(t, f.failure(), cause.Error())
		}
	})
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		_, elsewhere := p.scripted(t)
		f := p.raw(t, http.RedirectHandler(elsewhere.URL+p.endpoint, http.StatusTemporaryRedirect).ServeHTTP)
		lasting.check(t, f.failure(), elsewhere.URL+p.endpoint+`" is not followed: check base_url`)
		assert.Empty(t, elsewhere.Calls())
	})
}

func TestBadSettingsAreNamed(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		f := p.inMemory(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
		for key, message := range map[core.Secret]string{"": "no API key is set", "sk-a\nb": "line break", "“sk-abc”": "not ASCII"} {
			f.req.APIKey = key
			lasting.check(t, f.failure(), message)
		}
		f.req.APIKey = testKey
		for _, base := range []string{"model.test:11434/v1", "model.test/v1", "/v1", "ftp://model.test", "http://", "http://a:hunter2@b c"} {
			f.req.BaseURL = base
			got := f.failure()
			lasting.check(t, got, "base_url must")
			require.NotContains(t, got.Message, "hunter2")
		}
	})
}
