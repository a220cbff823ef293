// Package mcp offers Rouse's operations as tools of the Model Context Protocol.
package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"rouse/internal/core"
	"rouse/internal/inflow"
	"rouse/internal/manage"
)

// Path is where a server offers the tools.
const Path = "/mcp"

// Limits on a request.
const (
	maxBody           = 4 << 20
	maxBodiesInFlight = 64 << 20
	// maxBatch bounds the answer to the batches that old versions of the protocol allow.
	maxBatch = 20
)

const instructions = "Rouse wakes AI agents: a schedule, a webhook or a board event opens a session, whose first prompt is the task. " +
	"To set one up, make it with manage_agent, choose a trigger type from agent_catalog, attach it with manage_agent_triggers, and activate the agent. " +
	"read_runs shows what an agent did, and read_events why it did or did not wake."

// Enums gives the values of one of the GraphQL API's enums, so that both APIs take the same.
type Enums func(name string) []string

// Handler serves the tools over streamable HTTP. It keeps no sessions, so any replica can take any request.
type Handler struct {
	service   *manage.Service
	log       *slog.Logger
	tools     []*tool
	bodies    *inflow.Budget
	transport http.Handler
}

// NewHandler makes the handler.
func NewHandler(service *manage.Service, enums Enums, log *slog.Logger) *Handler {
	h := &Handler{service: service, log: log, bodies: inflow.New(maxBodiesInFlight), tools: []*tool{
		agentTool(enums), triggerTool(), skillTool(), catalogTool(), runTool(enums), eventTool(enums),
	}}
	server := newServer(instructions)
	for _, t := range h.tools {
		server.AddTool(t.describe(), h.serve(t))
	}
	// The SDK's check of Host would refuse a proxy on the same machine. It guards servers that take no token.
	h.transport = sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server },
		&sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true, PropagateRequestCancellation: true})
	return h
}

var identity = &sdk.Implementation{Name: "rouse", Title: "Rouse", Version: "1"}

// newServer promises no news of changed tools, so no client holds a stream open for it.
func newServer(instructions string) *sdk.Server {
	return sdk.NewServer(identity, &sdk.ServerOptions{Instructions: instructions, Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}})
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if refusal, ok := errors.AsType[*inflow.Refusal](h.admit(w, r)); ok {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(refusal.SetHeaders(w))
		_ = json.NewEncoder(w).Encode(object{"jsonrpc": "2.0", "id": nil, "error": jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: refusal.Message}})
	}
}

// admit hands a request to the SDK, or gives an *inflow.Refusal.
func (h *Handler) admit(w http.ResponseWriter, r *http.Request) error {
	token, err := h.service.Authenticate(r.Context(), r.Header.Get("Authorization"))
	if err != nil {
		return inflow.Refuse(http.StatusServiceUnavailable, "%v", manage.Conceal(r.Context(), h.log, errors.Join(core.ErrUnavailable, err)))
	}
	if token == nil {
		w.Header().Set("WWW-Authenticate", "Bearer")
		return inflow.Refuse(http.StatusUnauthorized, "put a valid token of Rouse's API in the Authorization header, after Bearer; create_token makes one")
	}
	body, release, err := h.bodies.Read(w, r, maxBody)
	if err != nil {
		return err
	}
	defer release()
	if text := string(body); core.TooDeep(text) {
		return inflow.Refuse(http.StatusBadRequest, "the body is nested deeper than %d levels", core.MaxDepth)
	} else if gjson.Get(text, "#").Int() > maxBatch {
		return inflow.Refuse(http.StatusBadRequest, "a batch takes up to %d messages", maxBatch)
	}
	r = r.WithContext(manage.As(r.Context(), token))
	r.Body = io.NopCloser(bytes.NewReader(body))
	h.transport.ServeHTTP(w, r)
	return nil
}
