package server

import (
	"cmp"
	"context"
	"fmt"

	"rouse/internal/manage"
)

// invitation gives a one-time link to the web UI. Its secret is in the fragment, which reaches no proxy's log.
func (s *Server) invitation(ctx context.Context) (string, error) {
	code, err := s.service.SignInCode(ctx)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("\nOpen the web UI with this link, which works once and for %.0f minutes:\n  %s/sign-in#%s\n",
		manage.LinkLife.Minutes(), cmp.Or(s.config.PublicURL, s.URL), code), nil
}
