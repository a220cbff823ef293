package graph

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"rouse/internal/core"
	"rouse/internal/inflow"
	"rouse/internal/manage"
)

const maxSignInBody = 16 << 10

// checkOrigin refuses a request from another origin's page. It spares no method, because a GET reads
// private data here, or opens a WebSocket.
func checkOrigin(r *http.Request) error {
	unsafe := *r
	unsafe.Method = http.MethodPost
	return new(http.CrossOriginProtection).Check(&unsafe)
}

// cookie gives the request's sign-in cookie, or "" if it has none or comes from another origin.
func (h *Handler) cookie(r *http.Request) string {
	cookie, err := r.Cookie(h.cookieName)
	if err != nil || checkOrigin(r) != nil {
		return ""
	}
	return cookie.Value
}

// credentials are what a request offers as proof.
type credentials struct{ header, cookie string }

func (h *Handler) credentials(r *http.Request) credentials {
	if header := r.Header.Get("Authorization"); header != "" {
		return credentials{header: header}
	}
	return credentials{cookie: h.cookie(r)}
}

// identify gives a context that acts for the caller, or nil. A token that is sent always counts over a cookie.
func (h *Handler) identify(ctx context.Context, offered credentials) (context.Context, error) {
	if offered.header == "" && offered.cookie != "" {
		return h.service.AsBrowser(ctx, offered.cookie)
	}
	token, err := h.service.Authenticate(ctx, offered.header)
	if token == nil {
		return nil, err
	}
	return manage.As(ctx, token), nil
}

// ServeSignIn signs a browser in (POST) or out (DELETE), and says whether it is signed in.
func (h *Handler) ServeSignIn(w http.ResponseWriter, r *http.Request) {
	if err := checkOrigin(r); err != nil {
		refuse(w, r, core.CodeForbidden, inflow.Refuse(http.StatusForbidden, "only this server's own pages may sign in, and a proxy must pass on the Host header: %v", err))
		return
	}
	signedIn, err := h.signIn(w, r)
	if err != nil {
		status := http.StatusServiceUnavailable
		if _, mistake := errors.AsType[*core.Error](err); mistake {
			status = http.StatusUnauthorized
		}
		respond(w, r, status, &graphql.Response{Errors: gqlerror.List{present(r.Context(), h.conceal(r.Context(), err))}})
		return
	}
	respond(w, r, http.StatusOK, &graphql.Response{Data: fmt.Appendf(nil, `{"signed_in":%t}`, signedIn)})
}

func (h *Handler) signIn(w http.ResponseWriter, r *http.Request) (signedIn bool, err error) {
	cookie := &http.Cookie{
		Name: h.cookieName, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode, MaxAge: int(manage.CookieLife.Seconds()),
		// Behind a TLS proxy, only the browser knows the scheme.
		Secure: strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	}
	switch r.Method {
	case http.MethodPost:
		var proof struct{ Token, Code string }
		switch {
		case json.NewDecoder(http.MaxBytesReader(w, r.Body, maxSignInBody)).Decode(&proof) != nil:
			err = core.Invalid("", `the body must be JSON such as {"token": "…"} or {"code": "…"}`)
		case proof.Code != "":
			cookie.Value, err = h.service.SignInWithCode(r.Context(), proof.Code)
		default:
			cookie.Value, err = h.service.SignInWithToken(r.Context(), proof.Token)
		}
	case http.MethodDelete:
		cookie.MaxAge, err = -1, h.service.SignOut(r.Context(), h.cookie(r))
	default:
		caller, err := h.identify(r.Context(), credentials{cookie: h.cookie(r)})
		return caller != nil, err
	}
	if err == nil {
		http.SetCookie(w, cookie)
	}
	return cookie.Value != "", err
}
