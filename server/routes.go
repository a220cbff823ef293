package server

import (
	"io"
	"net/http"
	"strings"

	"github.com/rs/cors"

	"rouse/graph"
	"rouse/graph/view"
	"rouse/internal/mcp"
	"rouse/internal/metrics"
	"rouse/internal/source/webhook"
	"rouse/web"
)

func (s *Server) routes() http.Handler {
	s.api = graph.NewHandler(s.service, s.config.CORSOrigins, s.log)
	shared := func(handler http.Handler) http.Handler { return handler }
	// With no origin listed, the library would allow them all.
	if len(s.config.CORSOrigins) > 0 {
		shared = cors.New(cors.Options{AllowedOrigins: s.config.CORSOrigins, AllowedHeaders: []string{"*"}, MaxAge: 3600}).Handler
	}
	mux := http.NewServeMux()
	for _, path := range []string{"/graphql", "/graphql/{$}", "/v2", "/v2/{$}"} {
		mux.Handle(path, shared(s.api))
	}
	tools := shared(mcp.NewHandler(s.service, graph.EnumValues, s.log))
	mux.Handle(mcp.Path, tools)
	mux.Handle(mcp.Path+"/{$}", tools)
	mux.Handle(view.ImagePath+"{id}", shared(http.HandlerFunc(s.api.ServeImage)))
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		mux.HandleFunc(method+" /auth", s.api.ServeSignIn)
	}
	web.Register(mux)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /readyz", s.serveReadiness)
	counts := metrics.New(s.service, s.log)
	s.store.OnCommit(counts.Committed)
	mux.Handle("GET /metrics", counts)
	hooks := webhook.New(s.store, s.dispatcher, s.slack, s.config.Clock, s.log)
	hooks.Refused = counts.Refused
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The mux would answer a doubled slash with a redirect, which senders count as a failure.
		if strings.HasPrefix(r.URL.Path, webhook.Prefix) {
			hooks.ServeHTTP(w, r)
		} else {
			mux.ServeHTTP(w, r)
		}
	})
}
