package manage

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"rouse/internal/core"
	"rouse/internal/store"
)

const (
	tokenPrefix = "rouse_"
	// The names of the tokens that Rouse makes by itself.
	adminTokenName = "admin"
	demoTokenName  = "demo"
)

type callerKey struct{}

// As gives a context whose operations act for token.
func As(ctx context.Context, token *core.Token) context.Context {
	return context.WithValue(ctx, callerKey{}, token)
}

// Me gives the caller's token, or nil.
func (*Service) Me(ctx context.Context) (*core.Token, error) { return caller(ctx), nil }

func caller(ctx context.Context) *core.Token {
	token, _ := ctx.Value(callerKey{}).(*core.Token)
	return token
}

func need(ctx context.Context, role core.Role) error {
	switch token := caller(ctx); {
	case token == nil:
		return core.Forbidden("this needs a token with the role %s", role)
	case !token.Role.Includes(role):
		return core.Forbidden("this needs the role %s, and the token %q has %s", role, token.Name, token.Role)
	}
	return nil
}

func hashToken(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// Authenticate gives the token in an Authorization header, bare or after Bearer, or nil.
func (s *Service) Authenticate(ctx context.Context, header string) (*core.Token, error) {
	text := strings.TrimSpace(header)
	if scheme, rest, _ := strings.Cut(text, " "); strings.EqualFold(scheme, "Bearer") {
		text = strings.TrimSpace(rest)
	}
	if text == "" {
		return nil, nil
	}
	// Comparing hashes tells a timing attack nothing about the token.
	hash := hashToken(text)
	if s.opts.AdminToken != "" && hash == hashToken(string(s.opts.AdminToken)) {
		return &core.Token{Name: "ROUSE_ADMIN_TOKEN", Role: core.Admin}, nil
	}
	return s.tokens.Get(s.Read(ctx), hash)
}

// stillValid refuses a caller whose token has been revoked since it connected.
func (s *Service) stillValid(r store.Reader) error {
	if err := s.stillSignedIn(r); err != nil {
		return err
	}
	token := caller(r.Context())
	if token == nil || token.ID == 0 {
		return need(r.Context(), core.Reader)
	}
	if now, err := s.tokens.Get(r, token.Hash); err != nil || now != nil && now.Role.Includes(token.Role) {
		return err
	}
	return core.Forbidden("the token %q has been revoked, or has lost its role; connect again", token.Name)
}

// NewToken is a token with its text, which is never shown again.
type NewToken struct {
	ID    core.ID
	Token string
}

func mint(tx *store.Tx, token core.Token, text func(core.ID) string) (*NewToken, error) {
	token.ID, token.CreatedAt = store.NewID[core.Token](tx), tx.Now
	made := &NewToken{token.ID, text(token.ID)}
	token.Hash = hashToken(made.Token)
	return made, tx.Create(&token)
}

func randomToken(core.ID) string { return tokenPrefix + strings.ToLower(rand.Text()) }

// CreateToken makes a token.
func (s *Service) CreateToken(ctx context.Context, name string, role core.Role) (*NewToken, error) {
	return write(ctx, s, core.Admin, func(tx *store.Tx) (*NewToken, error) {
		var f form
		if f.name(&name, &name); f.err != nil {
			return nil, f.err
		}
		return mint(tx, core.Token{Name: name, Role: role}, randomToken)
	})
}

// Tokens lists the stored tokens.
func (s *Service) Tokens(ctx context.Context) ([]*core.Token, error) {
	if err := need(ctx, core.Admin); err != nil {
		return nil, err
	}
	return store.All[core.Token](s.Read(ctx))
}

// UpdateToken renames a token or changes its role.
func (s *Service) UpdateToken(ctx context.Context, id string, name *string, role *core.Role) (*core.Token, error) {
	return write(ctx, s, core.Admin, func(tx *store.Tx) (*core.Token, error) {
		token, err := require[core.Token](tx.Reader, "id", "token", id)
		if err != nil {
			return nil, err
		}
		var f form
		if f.name(&token.Name, name); f.err != nil {
			return nil, f.err
		}
		if role != nil && token.AgentID != 0 {
			return nil, core.Invalid("role", "this token is an outside agent's, and keeps its role")
		} else if role != nil {
			token.Role = *role
		}
		if err := tx.Save(token); err != nil {
			return nil, err
		}
		return token, s.keepAnAdmin(tx)
	})
}

// DeleteToken revokes a token.
func (s *Service) DeleteToken(ctx context.Context, id string) error {
	return s.change(ctx, core.Admin, func(tx *store.Tx) error {
		token, err := require[core.Token](tx.Reader, "id", "token", id)
		if err != nil {
			return err
		}
		if err := tx.Delete(token); err != nil {
			return err
		}
		return s.keepAnAdmin(tx)
	})
}

func (s *Service) hasAdmin(tx *store.Tx) (bool, error) {
	tokens, err := store.All[core.Token](tx.Reader)
	return s.opts.AdminToken != "" || slices.ContainsFunc(tokens, func(t *core.Token) bool { return t.Role == core.Admin }), err
}

func (s *Service) keepAnAdmin(tx *store.Tx) error {
	if has, err := s.hasAdmin(tx); has || err != nil {
		return err
	}
	return core.Invalid("id", "this is the last ADMIN token; make another with create_token first")
}

// FirstAdminToken makes an admin token if there is none, and otherwise gives nil.
func (s *Service) FirstAdminToken(ctx context.Context) (*NewToken, error) {
	return write(ctx, s, core.Admin, func(tx *store.Tx) (*NewToken, error) {
		if has, err := s.hasAdmin(tx); has || err != nil {
			return nil, err
		}
		return mint(tx, core.Token{Name: adminTokenName, Role: core.Admin}, randomToken)
	})
}

// ResetAdminToken revokes the admin tokens that Rouse made by itself, and makes another.
func (s *Service) ResetAdminToken(ctx context.Context) (*NewToken, error) {
	return write(ctx, s, core.Admin, func(tx *store.Tx) (*NewToken, error) {
		tokens, err := store.All[core.Token](tx.Reader)
		if err != nil {
			return nil, err
		}
		for _, token := range tokens {
			if token.Role == core.Admin && (token.Name == adminTokenName || token.Name == demoTokenName) {
				if err := tx.Delete(token); err != nil {
					return nil, err
				}
			}
		}
		return mint(tx, core.Token{Name: adminTokenName, Role: core.Admin}, randomToken)
	})
}

// DemoToken gives the same admin token at every start, until it is revoked. Its text is derived
// from the encryption key, so that only its hash is stored, as for any other.
func (s *Service) DemoToken(ctx context.Context) (*NewToken, error) {
	derive := func(id core.ID) string { return tokenPrefix + s.opts.Store.Derive("demo token "+id.String()) }
	return write(ctx, s, core.Admin, func(tx *store.Tx) (*NewToken, error) {
		tokens, err := store.All[core.Token](tx.Reader)
		if err != nil {
			return nil, err
		}
		for _, token := range tokens {
			if text := derive(token.ID); token.Role == core.Admin && token.Hash == hashToken(text) {
				return &NewToken{token.ID, text}, nil
			}
		}
		return mint(tx, core.Token{Name: demoTokenName, Role: core.Admin}, derive)
	})
}
