package manage

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"rouse/internal/core"
	"rouse/internal/store"
)

// ConnectExternalAgentSyncInput describes an agent behind a callback.
type ConnectExternalAgentSyncInput struct {
	Custom *ConnectCustomAgentInput
}

// ConnectCustomAgentInput names an agent and its callback.
type ConnectCustomAgentInput struct {
	Name, CallbackURL string
}

// ConnectExternalAgentResult shows a new outside agent's secrets this once.
type ConnectExternalAgentResult struct {
	AgentID                               core.ID
	SigningSecret, APIToken, Instructions string
}

// UpdateCustomAgentInput changes an agent behind a callback. Nil fields stay as they are.
type UpdateCustomAgentInput struct {
	AgentID           int
	Name, CallbackURL *string
}

// UpdateCustomAgentPayload holds the new secret when the callback has changed.
type UpdateCustomAgentPayload struct {
	Success       bool
	SigningSecret string
}

// callback sets where an agent is called. A new place gets a new secret, which it returns.
func (f *form) callback(agent *core.Agent, url *string) (secret string) {
	before := agent.CallbackURL
	if f.address("callback_url", &agent.CallbackURL, url); agent.CallbackURL == "" {
		f.refuse("callback_url", "must not be blank")
	}
	if agent.CallbackURL != before {
		secret = strings.ToLower(rand.Text() + rand.Text())
		agent.SigningSecret = core.Secret(secret)
	}
	return secret
}

// ConnectExternalAgentSync makes an inactive agent whose runs are calls to a URL.
func (s *Service) ConnectExternalAgentSync(ctx context.Context, in ConnectExternalAgentSyncInput) (*ConnectExternalAgentResult, error) {
	return write(ctx, s, core.Admin, func(tx *store.Tx) (*ConnectExternalAgentResult, error) {
		if in.Custom == nil {
			return nil, core.Invalid("custom", "is missing; give {name, callback_url}")
		}
		agent := newAgent(tx)
		agent.Kind = core.AgentExternal
		var f form
		f.name(&agent.Profile.Name, &in.Custom.Name)
		secret := f.callback(agent, &in.Custom.CallbackURL)
		if f.err != nil {
			return nil, f.err
		}
		if err := tx.Create(agent); err != nil {
			return nil, err
		}
		token, err := mint(tx, core.Token{Name: agent.Label(), Role: core.Reader, AgentID: agent.ID}, randomToken)
		return &ConnectExternalAgentResult{agent.ID, secret, token.Token, fmt.Sprintf(
			"Each run is a POST to your callback. Check x-monday-signature: it is sha256= and the hex HMAC-SHA256, under signing_secret, of "+
				"x-monday-timestamp, a dot and the raw body. Answer within 30 seconds with {\"success\": true, \"message\": \"…\"} or an event stream. "+
				"api_token reads this agent's runs and keeps its memory, at %s/v2. Neither secret is shown again. "+
				"Triggers wake the agent once you call activate_agent.", s.opts.BaseURL)}, err
	})
}

func needOutside(agent *core.Agent, field string) error {
	if agent.Kind != core.AgentExternal {
		return core.Invalid(field, "%s is not an outside agent; use update_agent or delete_agent", agent.Label())
	}
	return nil
}

// UpdateCustomAgent renames an outside agent or moves its callback.
func (s *Service) UpdateCustomAgent(ctx context.Context, in UpdateCustomAgentInput) (*UpdateCustomAgentPayload, error) {
	if in.CallbackURL != nil {
		if err := need(ctx, core.Admin); err != nil {
			return nil, err
		}
	}
	payload := &UpdateCustomAgentPayload{Success: true}
	_, err := s.editAgent(ctx, "agent_id", strconv.Itoa(in.AgentID), func(_ *store.Tx, agent *core.Agent) error {
		f := form{needOutside(agent, "agent_id")}
		f.name(&agent.Profile.Name, in.Name)
		if agent.Program == "" {
			payload.SigningSecret = f.callback(agent, in.CallbackURL)
		} else if in.CallbackURL != nil {
			f.refuse("callback_url", "%s is a local program, which has no callback", agent.Label())
		}
		return f.err
	})
	return payload, err
}

// DisconnectExternalAgent deletes an outside agent, and revokes its token.
func (s *Service) DisconnectExternalAgent(ctx context.Context, id string) error {
	_, err := s.editAgent(ctx, "id", id, func(tx *store.Tx, agent *core.Agent) error {
		if err := needOutside(agent, "id"); err != nil {
			return err
		}
		return s.retire(tx, agent)
	})
	return err
}

// AgentPrograms names the coding agents in the configuration file.
func (s *Service) AgentPrograms(context.Context) ([]string, error) { return s.agentPrograms(), nil }

func (s *Service) agentPrograms() []string {
	return slices.Sorted(maps.Keys(s.opts.Runner.Programs.Agents))
}

// ConnectLocalAgent makes an inactive agent whose runs start a program from the configuration file.
func (s *Service) ConnectLocalAgent(ctx context.Context, name, program string) (*core.Agent, error) {
	return write(ctx, s, core.Admin, func(tx *store.Tx) (*core.Agent, error) {
		agent := newAgent(tx)
		if err := s.setProgram(agent, program); err != nil {
			return nil, err
		}
		agent.Limits = usualLimits(agent)
		var f form
		if f.name(&agent.Profile.Name, &name); f.err != nil {
			return nil, f.err
		}
		return agent, tx.Create(agent)
	})
}

func (s *Service) setProgram(agent *core.Agent, program string) error {
	agent.Kind, agent.Program = core.AgentExternal, strings.ToLower(strings.TrimSpace(program))
	if known := s.agentPrograms(); !slices.Contains(known, agent.Program) {
		return core.NotFound("program", "the server's configuration file (--config) has no agent %q; it has: %s",
			core.Clip(program, 80), cmp.Or(strings.Join(known, ", "), "none"))
	}
	return nil
}

// usualLimits gives those that an agent of this sort starts with.
func usualLimits(agent *core.Agent) core.Limits {
	limits := core.DefaultLimits
	if agent.Program != "" {
		// Its runs share one working folder.
		limits.MaxConcurrentRuns = 1
	}
	return limits
}
