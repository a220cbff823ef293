// Package openai speaks Chat Completions, to OpenAI and to compatible servers such as Ollama,
// vLLM and llama.cpp.
package openai

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"rouse/internal/core"
	"rouse/internal/provider"
)

type model struct {
	client *http.Client
	// Unlike the SDK's client, a bare service reads no environment variables.
	service sdk.ChatCompletionService
	// newCap holds each endpoint that has asked for max_completion_tokens.
	newCap sync.Map
}

type endpoint struct{ base, model string }

// New gives a model that sends its calls through client.
func New(client *http.Client) core.Model {
	return &model{
		client:  client,
		service: sdk.NewChatCompletionService(option.WithEnvironmentProduction(), option.WithMaxRetries(0)),
	}
}

// Complete implements core.Model.
func (m *model) Complete(ctx context.Context, req *core.ModelRequest, progress func(string)) (core.ModelReply, error) {
	x := provider.Begin(m.client, req, progress)
	a := newAnswer(x)
	res, err := m.open(ctx, x, req) //nolint:bodyclose // Finish closes it.
	if err == nil {
		err = provider.Read(x, ssestream.NewDecoder(res), a.take)
	}
	reply, err := x.Finish(ctx, a.reply, err)
	reply.Native = a.native(reply.Calls)
	return reply, err
}

// open starts the stream, with the output cap under the name that binds on this server.
//
// No request suits all: Ollama silently ignores max_completion_tokens, while OpenAI refuses
// max_tokens for reasoning models, and refuses the two together. So other hosts get max_tokens,
// whose failure is loud, until one that fronts OpenAI (Azure, a gateway) asks for the new name.
// Its refusal comes before the model runs, so the corrected request is still the one attempt.
func (m *model) open(ctx context.Context, x *provider.Exchange, req *core.ModelRequest) (*http.Response, error) {
	params, err := newParams(req)
	if err != nil {
		return nil, err
	}
	base, err := x.BaseURL("/chat/completions")
	if err != nil {
		return nil, err
	}
	if req.MaxOutputTokens <= 0 {
		return m.send(ctx, x, base, params)
	}
	at, limit := endpoint{base, req.Model}, sdk.Int(int64(req.MaxOutputTokens))
	if _, asked := m.newCap.Load(at); !asked && !isVendor(base) {
		old := params
		old.MaxTokens = limit
		res, err := m.send(ctx, x, base, old)
		if !asksForNewCap(err) {
			return res, err
		}
		m.newCap.Store(at, true)
	}
	params.MaxCompletionTokens = limit
	return m.send(ctx, x, base, params)
}

func (m *model) send(ctx context.Context, x *provider.Exchange, base string, params sdk.ChatCompletionNewParams) (*http.Response, error) {
	var res *http.Response
	opts := []option.RequestOption{option.WithHTTPClient(x), option.WithAPIKey(x.Key()), option.WithResponseInto(&res)}
	if base != "" {
		opts = append(opts, option.WithBaseURL(base))
	}
	err := m.service.NewStreaming(ctx, params, opts...).Err()
	return res, err
}

func isVendor(base string) bool {
	u, err := url.Parse(base)
	return base == "" || err == nil && strings.HasSuffix("."+strings.ToLower(u.Hostname()), ".api.openai.com")
}

// asksForNewCap needs "instead" because vLLM names both fields when a cap is merely too large.
func asksForNewCap(err error) bool {
	var failure *core.ModelError
	return errors.As(err, &failure) && !failure.Passing &&
		strings.Contains(failure.Message, "max_completion_tokens") && strings.Contains(failure.Message, "instead")
}
