// Package cli holds the subcommands that are clients of a running server's GraphQL API.
package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"rouse/internal/core"
	"rouse/internal/remote"
)

const (
	requestTimeout = 5 * time.Minute
	maxUpdate      = 128 << 20
	// A broken stream is tried again so many times in a row.
	reconnects     = 60
	reconnectEvery = 500 * time.Millisecond
)

// Client runs commands against one server.
type Client struct {
	endpoint *remote.Endpoint
	// Out takes results, and Err remarks.
	Out, Err io.Writer
	// JSON prints what the API gave, in place of text.
	JSON bool
}

// New makes a client of the server at address.
func New(address string, token core.Secret, out, remarks io.Writer) (*Client, error) {
	endpoint, err := remote.New(address, "/graphql", token)
	return &Client{endpoint: endpoint, Out: out, Err: remarks}, err
}

type vars = map[string]any

// passing marks a failure that a restart of the server would cause.
type passing struct{ error }

func (c *Client) post(ctx context.Context, accept, query string, variables vars) (*http.Response, error) {
	body, err := json.Marshal(vars{"query": query, "variables": variables})
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {accept}}
	res, err := c.endpoint.Client().Do(req)
	if errors.Is(err, remote.ErrToken) {
		return nil, remote.ErrToken
	} else if err != nil {
		return nil, passing{c.endpoint.Explain(err)}
	}
	return res, nil
}

// do runs an operation, and gives the value of its one field.
func (c *Client) do(ctx context.Context, query string, variables vars) (gjson.Result, error) {
	data, err := c.doAll(ctx, query, variables)
	return data.Get("*"), err
}

// doAll runs an operation, and gives its data.
func (c *Client) doAll(ctx context.Context, query string, variables vars) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	res, err := c.post(ctx, "application/json", query, variables)
	if err != nil {
		return gjson.Result{}, err
	}
	defer res.Body.Close()
	return c.read(res)
}

func (c *Client) read(res *http.Response) (gjson.Result, error) {
	body, err := io.ReadAll(res.Body)
	if err != nil {
		return gjson.Result{}, passing{fmt.Errorf("the server's answer was cut off: %w", err)}
	}
	if answer := gjson.ParseBytes(body); gjson.ValidBytes(body) && (answer.Get("data").Exists() || answer.Get("errors.0").Exists()) {
		return result(answer)
	}
	err = fmt.Errorf("%s answered %s, and not as Rouse does; check --url", c.endpoint.Redacted(), res.Status)
	if to := res.Header.Get("Location"); to != "" {
		err = fmt.Errorf("%w, which redirects to %s", err, to)
	} else if res.StatusCode >= http.StatusInternalServerError {
		err = passing{err}
	}
	return gjson.Result{}, err
}

func result(answer gjson.Result) (gjson.Result, error) {
	fault := answer.Get("errors.0")
	if !fault.Exists() {
		return answer.Get("data"), nil
	}
	err := errors.New(fault.Get("message").String())
	if fault.Get("extensions.code").String() == "ServiceUnavailable" {
		err = passing{err}
	}
	return gjson.Result{}, err
}

// errEnough ends a subscription from within.
var errEnough = errors.New("enough")

// follow calls each with a subscription's updates until it fails. It outlasts a restart of the server,
// for which each must keep the cursor in variables up to date.
func (c *Client) follow(ctx context.Context, query string, variables vars, each func(gjson.Result) error) error {
	for failures := 0; ; failures++ {
		err := c.stream(ctx, query, variables, func() { failures = 0 }, each)
		if errors.Is(err, errEnough) {
			return nil
		} else if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if _, again := errors.AsType[passing](err); !again || failures == reconnects {
			return err
		}
		if failures == 0 {
			c.remark("The connection was lost; trying again.")
		}
		select {
		case <-ctx.Done():
		case <-time.After(reconnectEvery):
		}
	}
}

func (c *Client) stream(ctx context.Context, query string, variables vars, opened func(), each func(gjson.Result) error) error {
	res, err := c.post(ctx, "text/event-stream", query, variables)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if !strings.HasPrefix(res.Header.Get("Content-Type"), "text/event-stream") {
		_, err := c.read(res)
		return errors.Join(err, errors.New("the stream did not open"))
	}
	opened()
	for event, err := range sse.Read(res.Body, &sse.ReadConfig{MaxEventSize: maxUpdate}) {
		if err != nil || event.Type != "next" {
			break
		}
		update, err := result(gjson.Parse(event.Data))
		if err == nil {
			err = each(update.Get("*"))
		}
		if err != nil {
			return err
		}
	}
	return passing{errors.New("the server ended the stream")}
}
