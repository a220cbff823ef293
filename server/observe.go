package server

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"time"
)

const readyTimeout = 3 * time.Second

// NewLog makes the log in the format that the settings name.
func (c *Config) NewLog(out io.Writer) *slog.Logger {
	if c.LogFormat != "json" {
		return slog.New(slog.NewTextHandler(out, nil))
	}
	return slog.New(slog.NewJSONHandler(out, &slog.HandlerOptions{ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		// The library would write bare nanoseconds.
		if attr.Value.Kind() == slog.KindDuration {
			return slog.Float64(attr.Key+"_seconds", attr.Value.Duration().Seconds())
		}
		return attr
	}}))
}

// serveReadiness tells a load balancer whether to send work here.
func (s *Server) serveReadiness(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if s.stopping.Load() {
		http.Error(w, "the server is stopping", http.StatusServiceUnavailable)
	} else if err := s.store.Ready(ctx); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	} else {
		_, _ = io.WriteString(w, "ok\n")
	}
}

// withdraw fails the readiness probe, and serves on while load balancers take note.
func (s *Server) withdraw() {
	s.stopping.Store(true)
	s.log.Info("stopping")
	if s.config.DrainDelay > 0 {
		<-s.config.Clock.NewTimer(s.config.DrainDelay).Chan()
	}
}
