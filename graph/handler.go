package graph

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/extension"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/coder/websocket"

	"rouse/graph/generated"
	"rouse/internal/core"
	"rouse/internal/inflow"
	"rouse/internal/manage"
)

// Handler serves the API to callers with a token.
type Handler struct {
	service *manage.Service
	log     *slog.Logger
	server  *handler.Server
	streams context.Context
	// cookieName names the cookie of a browser that has signed in.
	cookieName string
	// EndStreams closes the subscriptions, which would otherwise keep a stopping server waiting.
	EndStreams context.CancelFunc
}

// NewHandler makes the handler. Pages from origins may open WebSockets, as the server's own may.
func NewHandler(service *manage.Service, origins []string, log *slog.Logger) *Handler {
	h := &Handler{service: service, log: log, server: handler.New(generated.NewExecutableSchema(generated.Config{Resolvers: root{service}}))}
	h.cookieName = service.CookieName()
	h.streams, h.EndStreams = context.WithCancel(context.Background())
	h.server.AddTransport(transport.Websocket{
		Implementation: transport.CoderWebsocketImplementation{AcceptOptions: websocket.AcceptOptions{OriginPatterns: origins}},
		InitFunc:       h.admitSocket, InitTimeout: 10 * time.Second, PingPongInterval: keepAlive, KeepAlivePingInterval: keepAlive,
	})
	h.server.AddTransport(httpTransport{inflow.New(maxBodiesInFlight)})
	h.server.SetQueryCache(newQueryCache())
	h.server.SetParserTokenLimit(maxTokens)
	h.server.Use(extension.Introspection{})
	h.server.Use(limits{})
	h.server.Use(answerSize{})
	h.server.SetErrorPresenter(present)
	h.server.SetRecoverFunc(func(ctx context.Context, cause any) error {
		return present(ctx, h.conceal(ctx, fmt.Errorf("panic: %v\n%s", cause, debug.Stack())))
	})
	h.server.AroundOperations(h.reportStreamFailure)
	h.server.AroundFields(h.resolveField)
	return h
}

func (h *Handler) resolveField(ctx context.Context, resolve graphql.Resolver) (any, error) {
	field := graphql.GetFieldContext(ctx)
	if isRoot(field.Object) && !strings.HasPrefix(field.Field.Name, "__") {
		if err := h.service.Permit(ctx, field.Field.Name); err != nil {
			return nil, h.conceal(ctx, err)
		}
	}
	if field.Object == "Mutation" {
		ctx = manage.Doing(ctx, field.Field.Name, field.Field.ArgumentMap(graphql.GetOperationContext(ctx).Variables))
	}
	value, err := resolve(ctx)
	if err != nil {
		return nil, h.conceal(ctx, err)
	}
	// The nouns spell "none" as an empty string, and the API spells it as null.
	if (value == "" || value == core.InactiveReason("")) && !field.Field.Definition.Type.NonNull {
		return nil, nil
	}
	return value, nil
}

func isRoot(object string) bool {
	return object == "Query" || object == "Mutation" || object == "Subscription"
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	socket := transport.Websocket{}.Supports(r)
	if socket || wantsEvents(r) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(h.streams, cancel)()
		r = r.WithContext(ctx)
	}
	// Browsers cannot put a header on a WebSocket, so its token may come in its first message.
	if socket {
		r = r.WithContext(context.WithValue(r.Context(), socketCredentialsKey{}, h.credentials(r)))
	} else if r = h.admit(w, r); r == nil {
		return
	}
	h.server.ServeHTTP(w, r)
}

// admit gives the request with its caller, or refuses it and gives nil.
func (h *Handler) admit(w http.ResponseWriter, r *http.Request) *http.Request {
	switch caller, err := h.identify(r.Context(), h.credentials(r)); {
	case err != nil:
		refuse(w, r, core.CodeUnavailable, inflow.Refuse(http.StatusServiceUnavailable, "%v", h.conceal(r.Context(), errors.Join(core.ErrUnavailable, err))))
	case caller == nil:
		w.Header().Set("WWW-Authenticate", "Bearer")
		refuse(w, r, codeUnauthorized, inflow.Refuse(http.StatusUnauthorized,
			"put a valid token in the Authorization header, bare or after Bearer; `rouse reset-admin-token` replaces a lost one"))
	default:
		return r.WithContext(caller)
	}
	return nil
}

type socketCredentialsKey struct{}

func (h *Handler) admitSocket(ctx context.Context, payload transport.InitPayload) (context.Context, *transport.InitPayload, error) {
	// GraphiQL and Apollo's clients nest what they would have sent as headers.
	headers, _ := payload["headers"].(map[string]any)
	offered := ctx.Value(socketCredentialsKey{}).(credentials)
	offered.header = cmp.Or(payload.Authorization(), transport.InitPayload(headers).Authorization(), offered.header)
	caller, err := h.identify(ctx, offered)
	if err != nil {
		return ctx, nil, h.conceal(ctx, err)
	}
	if caller == nil {
		const advice = "put a valid token in connectionParams, as Authorization"
		return transport.AppendCloseReason(transport.WithWebsocketCloseCode(ctx, socketUnauthorized), advice), nil, errors.New(advice)
	}
	return caller, nil, nil
}

// socketUnauthorized is the close code after which graphql-ws clients do not try again.
const socketUnauthorized = 4401
