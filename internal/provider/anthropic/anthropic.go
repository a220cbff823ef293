// Package anthropic speaks Anthropic's Messages protocol.
package anthropic

import (
	"context"
	"net/http"

	sdk "github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"
	"github.com/anthropics/anthropic-sdk-go/packages/ssestream"

	"rouse/internal/core"
	"rouse/internal/provider"
)

type model struct {
	client *http.Client
	// Unlike the SDK's client, a bare service takes no key or address from the environment.
	service sdk.MessageService
}

// New gives a model that sends its calls through client.
func New(client *http.Client) core.Model {
	return &model{client, sdk.NewMessageService(
		option.WithEnvironmentProduction(), option.WithMaxRetries(0), option.WithoutOpenTelemetry(),
	)}
}

// Complete implements core.Model.
func (m *model) Complete(ctx context.Context, req *core.ModelRequest, progress func(string)) (core.ModelReply, error) {
	x := provider.Begin(m.client, req, progress)
	a := newAnswer(x)
	res, err := m.open(ctx, x, req) //nolint:bodyclose // Finish closes it.
	if err == nil {
		err = provider.Read(x, ssestream.NewDecoder(res), a.take)
	}
	return x.Finish(ctx, a.reply, err)
}

func (m *model) open(ctx context.Context, x *provider.Exchange, req *core.ModelRequest) (*http.Response, error) {
	params, err := newParams(req)
	if err != nil {
		return nil, err
	}
	base, err := x.BaseURL("/messages", "/v1")
	if err != nil {
		return nil, err
	}
	var res *http.Response
	opts := []option.RequestOption{option.WithHTTPClient(x), option.WithResponseInto(&res)}
	if key := x.Key(); key != "" {
		opts = append(opts, option.WithAPIKey(key))
	}
	if base != "" {
		opts = append(opts, option.WithBaseURL(base))
	}
	err = m.service.NewStreaming(ctx, params, opts...).Err()
	return res, err
}
