package manage

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"rouse/internal/core"
	"rouse/internal/store"
)

// How long sign-ins last.
const (
	LinkLife   = 15 * time.Minute
	CookieLife = 30 * 24 * time.Hour
)

type signInKey struct{}

// CookieName differs between databases, because browsers share cookies among the ports of a host.
func (s *Service) CookieName() string { return "rouse_" + s.opts.Store.Derive("cookie name")[:8] }

// environmentGrantor stands for ROUSE_ADMIN_TOKEN. It is keyed, since a person may have chosen a token that can be guessed from its hash.
func (s *Service) environmentGrantor() string {
	return s.opts.Store.Derive("grantor " + string(s.opts.AdminToken))
}

func addSignIn(tx *store.Tx, grantor string, link bool, life time.Duration) (string, error) {
	secret := rand.Text()
	return secret, tx.AddSignIn(&core.SignIn{Hash: hashToken(secret), Grantor: grantor, Link: link, ExpiresAt: tx.Now.Add(life)})
}

// grantor gives the token that a sign-in acts for, or nil if either has ended.
func (s *Service) grantor(r store.Reader, signIn *core.SignIn) (*core.Token, error) {
	if signIn == nil || signIn.ExpiresAt <= core.At(s.opts.Clock.Now()) {
		return nil, nil
	}
	if signIn.Grantor == s.environmentGrantor() {
		return s.Authenticate(r.Context(), string(s.opts.AdminToken))
	}
	return s.tokens.Get(r, signIn.Grantor)
}

// SignInCode makes the secret of a one-time link. It acts for ROUSE_ADMIN_TOKEN, or else the oldest admin token.
func (s *Service) SignInCode(ctx context.Context) (string, error) {
	return write(ctx, s, core.Admin, func(tx *store.Tx) (string, error) {
		if s.opts.AdminToken != "" {
			return addSignIn(tx, s.environmentGrantor(), true, LinkLife)
		}
		tokens, err := store.All[core.Token](tx.Reader)
		if err != nil {
			return "", err
		}
		at := slices.IndexFunc(tokens, func(t *core.Token) bool { return t.Role == core.Admin })
		if at < 0 {
			return "", core.NotFound("", "there is no ADMIN token to sign in as")
		}
		return addSignIn(tx, tokens[at].Hash, true, LinkLife)
	})
}

// SignInWithCode uses up a one-time link, and gives a cookie's value.
func (s *Service) SignInWithCode(ctx context.Context, code string) (string, error) {
	usable := func(r store.Reader) (*core.SignIn, error) {
		link, err := r.SignInByHash(hashToken(code))
		if err != nil {
			return nil, err
		}
		if token, err := s.grantor(r, link); err != nil || token != nil && link.Link {
			return link, err
		}
		return nil, core.Forbidden("this link has been used or has expired; sign in with a token, or restart the server for a new link")
	}
	// A made-up code never reaches the writers' queue.
	if _, err := usable(s.Read(ctx)); err != nil {
		return "", err
	}
	var cookie string
	err := s.opts.Store.Write(ctx, func(tx *store.Tx) error {
		link, err := usable(tx.Reader)
		if err != nil {
			return err
		}
		if cookie, err = addSignIn(tx, link.Grantor, false, CookieLife); err != nil {
			return err
		}
		return tx.DeleteSignIn(link)
	})
	return cookie, err
}

// SignInWithToken gives the value of a cookie that acts for a token.
func (s *Service) SignInWithToken(ctx context.Context, text string) (string, error) {
	token, err := s.Authenticate(ctx, text)
	switch {
	case err != nil:
		return "", err
	case token == nil:
		return "", core.Invalid("token", "is not valid here; `rouse reset-admin-token` replaces a lost one")
	case token.AgentID != 0:
		return "", core.Invalid("token", "belongs to an outside agent; use one that create_token made")
	}
	grantor := token.Hash
	if token.ID == 0 {
		grantor = s.environmentGrantor()
	}
	return write(As(ctx, token), s, core.Reader, func(tx *store.Tx) (string, error) { return addSignIn(tx, grantor, false, CookieLife) })
}

func (s *Service) cookieToken(r store.Reader, cookie string) (*core.Token, error) {
	signIn, err := s.signIns.Get(r, hashToken(cookie))
	if signIn == nil || signIn.Link {
		return nil, err
	}
	return s.grantor(r, signIn)
}

// AsBrowser gives a context that acts for a cookie's token, or nil if the cookie is not signed in.
func (s *Service) AsBrowser(ctx context.Context, cookie string) (context.Context, error) {
	token, err := s.cookieToken(s.Read(ctx), cookie)
	if token == nil {
		return nil, err
	}
	return context.WithValue(As(ctx, token), signInKey{}, cookie), nil
}

// stillSignedIn refuses a browser that has signed out since it connected.
func (s *Service) stillSignedIn(r store.Reader) error {
	cookie, browser := r.Context().Value(signInKey{}).(string)
	if !browser {
		return nil
	}
	if token, err := s.cookieToken(r, cookie); token != nil || err != nil {
		return err
	}
	return core.Forbidden("this browser is signed out; sign in again")
}

// SignOut ends a cookie, if it has not ended.
func (s *Service) SignOut(ctx context.Context, cookie string) error {
	signIn, err := s.Read(ctx).SignInByHash(hashToken(cookie))
	if signIn == nil {
		return err
	}
	return s.opts.Store.Write(ctx, func(tx *store.Tx) error { return tx.DeleteSignIn(signIn) })
}
