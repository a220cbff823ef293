package provider

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"rouse/internal/core"
	"rouse/internal/outbound"
)

// Servers share no error codes, so these are looked for in an error's code, type and message.
var (
	contextFullMarks = []string{
		"context_length_exceeded", "context window", // OpenAI
		"maximum context length", "maximum model length", "context length is only", // vLLM
		"exceeds the context length",                    // Ollama
		"exceed_context_size", "available context size", // llama.cpp
		"prompt is too long", "exceed context limit", // Anthropic
		"exceeds the maximum number of tokens", // Gemini
	}
	// These come with a status that otherwise means "try again".
	lastingMarks = []string{"insufficient_quota", "--jinja"}
	// These stand in for the status that an error inside a stream lacks.
	callerFaultMarks = []string{
		"invalid_request_error", "authentication_error", "permission_error", "not_found_error", "billing_error",
	}
)

// failure gives the context's error or a *core.ModelError.
func (x *Exchange) failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var known *core.ModelError
	if errors.As(err, &known) {
		return known
	}
	return &core.ModelError{Message: x.quote(err.Error())}
}

// unreachable classes a request that got no response.
func (x *Exchange) unreachable(target *url.URL, err error) error {
	var (
		wrapper     *url.Error
		certificate *tls.CertificateVerificationError
		forbidden   *core.Error
	)
	if errors.As(err, &wrapper) {
		err = wrapper.Err
	}
	return &core.ModelError{
		Message: "cannot reach the provider at " + x.address(target) + ": " + x.quote(err.Error()),
		Passing: !errors.As(err, &certificate) && !errors.As(err, &forbidden) && !errors.Is(err, http.ErrSchemeMismatch),
	}
}

// refused classes a response that is not an event stream.
func (x *Exchange) refused(target *url.URL, res *http.Response, body string) error {
	said := readComplaint(body)
	failure := said.class(res.StatusCode)
	failure.RetryAfter = outbound.RetryAfter(res.Header)
	failure.Message = strings.TrimSpace(fmt.Sprintf("the provider answered %d %s", res.StatusCode, http.StatusText(res.StatusCode)))
	if text := x.quote(said.message); text != "" {
		failure.Message += ": " + text
	}
	if hint := x.hint(res); hint != "" {
		failure.Message += fmt.Sprintf(" (%s; the request went to %s)", hint, x.address(target))
	}
	return failure
}

// hint names the setting to correct, where the response points at one.
func (x *Exchange) hint(res *http.Response) string {
	switch status := res.StatusCode; {
	case status < http.StatusMultipleChoices:
		return fmt.Sprintf("that is %s, not an event stream: check base_url",
			cmp.Or(x.quote(res.Header.Get("Content-Type")), "of no content type"))
	case status < http.StatusBadRequest:
		location, _, _ := strings.Cut(res.Header.Get("Location"), "?")
		return fmt.Sprintf("the redirect to %q is not followed: check base_url", x.quote(location))
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return "check base_url and the model's name"
	case status == http.StatusUnauthorized && x.Key() == "":
		return "no API key is set"
	}
	return ""
}

// StreamError classes an event that reports an error after the status 200.
func (x *Exchange) StreamError(data []byte) error {
	said := readComplaint(string(data))
	status := said.status
	if status < http.StatusBadRequest || status > 599 {
		status = http.StatusInternalServerError
		if said.has(callerFaultMarks) {
			status = http.StatusBadRequest
		}
	}
	failure := said.class(status)
	failure.Message = "the provider failed while answering: " + x.quote(said.message)
	return failure
}

// complaint is what an error body says.
type complaint struct {
	message string
	status  int
	marks   string
}

func readComplaint(body string) complaint {
	root := gjson.Parse(body)
	if root.IsArray() {
		root = root.Get("0")
	}
	if inner := root.Get("error"); inner.IsObject() {
		root = inner
	}
	said := complaint{message: pageTitle(body), status: int(root.Get("code").Int())}
	for _, path := range []string{"message", "error", "detail", "detail.0.msg"} {
		if field := root.Get(path); field.Str != "" {
			said.message = field.Str
			break
		}
	}
	said.marks = strings.ToLower(root.Get("code").Str + " " + root.Get("type").Str + " " + said.message)
	return said
}

func (c complaint) has(marks []string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(c.marks, mark) })
}

func (c complaint) class(status int) *core.ModelError {
	// A rate limit may speak of tokens too, but shortening the conversation is not its cure.
	if status == http.StatusRequestEntityTooLarge || status != http.StatusTooManyRequests && c.has(contextFullMarks) {
		return &core.ModelError{ContextFull: true}
	}
	return &core.ModelError{Passing: passing(status) && !c.has(lastingMarks)}
}

func passing(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	case http.StatusNotImplemented, http.StatusHTTPVersionNotSupported:
		return false
	}
	return status >= http.StatusInternalServerError
}
