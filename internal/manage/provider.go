package manage

import (
	"context"
	"net/url"
	"strings"

	"rouse/internal/core"
	"rouse/internal/store"
)

// ProviderInput describes a new provider.
type ProviderInput struct {
	Kind core.ProviderKind
	Name string
	ProviderSettings
}

// ProviderUpdate changes a provider. Nil fields stay as they are.
type ProviderUpdate struct {
	Name *string
	ProviderSettings
}

// ProviderSettings are the optional parts of a provider.
type ProviderSettings struct {
	BaseURL     *string
	APIKey      *string
	Model       *string
	MakeDefault *bool
}

// address reads an http or https URL. It may hold no secret, since the API shows it.
func (f *form) address(field string, dst, given *string) {
	if f.text(field, dst, given, maxURL); given == nil || *dst == "" {
		return
	}
	switch parsed, err := url.Parse(*dst); {
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		f.refuse(field, "must be a whole URL that starts with http:// or https://")
	case parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "":
		f.refuse(field, "must hold no user name, password, query or fragment: anyone who may read it would see them")
	default:
		*dst = parsed.String()
	}
}

func (in ProviderSettings) apply(tx *store.Tx, p *core.Provider, name *string) error {
	before := p.BaseURL
	var f form
	f.name(&p.Name, name)
	f.address("base_url", &p.BaseURL, in.BaseURL)
	// People often paste the whole endpoint.
	p.BaseURL = strings.TrimRight(p.BaseURL, "/")
	if p.Kind == core.ProviderAnthropic {
		p.BaseURL = strings.TrimSuffix(strings.TrimSuffix(p.BaseURL, "/messages"), "/v1")
	} else {
		p.BaseURL = strings.TrimSuffix(p.BaseURL, "/chat/completions")
	}
	if p.BaseURL != before && p.APIKey != "" && in.APIKey == nil {
		f.refuse("api_key", `must be given again when base_url changes, since it would go to a new place; pass "" for none`)
	}
	f.secret("api_key", &p.APIKey, in.APIKey)
	f.text("model", &p.Model, in.Model, maxName)
	if valueOf(in.MakeDefault) && p.Kind == core.ProviderDryRun {
		f.refuse("make_default", "a DRY_RUN provider is never the default; name it in configure_agent")
	}
	if f.err != nil || in.MakeDefault == nil {
		return f.err
	}
	if p.Preferred = *in.MakeDefault; p.Preferred {
		return tx.ClearPreferredProvider()
	}
	return nil
}

// Providers lists the providers.
func (s *Service) Providers(ctx context.Context) ([]*core.Provider, error) {
	return store.All[core.Provider](s.Read(ctx))
}

// IsDefault reports whether agents that name no provider use this one.
func (s *Service) IsDefault(r store.Reader, p *core.Provider) (bool, error) {
	chosen, err := s.budgets.Provider(r, &core.Agent{})
	return valueOf(chosen).ID == p.ID, err
}

// CreateProvider stores a provider. It calls no model.
func (s *Service) CreateProvider(ctx context.Context, in ProviderInput) (*core.Provider, error) {
	return write(ctx, s, core.Admin, func(tx *store.Tx) (*core.Provider, error) {
		p := &core.Provider{ID: store.NewID[core.Provider](tx), Kind: in.Kind, CreatedAt: tx.Now}
		if err := in.apply(tx, p, &in.Name); err != nil {
			return nil, err
		}
		return p, tx.Create(p)
	})
}

// UpdateProvider changes a provider. Runs at work keep the settings that they started with.
func (s *Service) UpdateProvider(ctx context.Context, id string, in ProviderUpdate) (*core.Provider, error) {
	return write(ctx, s, core.Admin, func(tx *store.Tx) (*core.Provider, error) {
		p, err := require[core.Provider](tx.Reader, "id", "provider", id)
		if err != nil {
			return nil, err
		}
		if err := in.apply(tx, p, in.Name); err != nil {
			return nil, err
		}
		return p, tx.Save(p)
	})
}

// DeleteProvider removes a provider that no agent uses.
func (s *Service) DeleteProvider(ctx context.Context, id string) error {
	return s.change(ctx, core.Admin, func(tx *store.Tx) error {
		p, err := require[core.Provider](tx.Reader, "id", "provider", id)
		if err != nil {
			return err
		}
		isDefault, err := s.IsDefault(tx.Reader, p)
		if err != nil {
			return err
		}
		err = unusedByAgents(tx, "provider "+p.Name, "give them another with configure_agent, or make another the default,", func(agent *core.Agent) bool {
			return agent.ProviderID == p.ID || agent.ProviderID == 0 && isDefault && agent.Kind != core.AgentExternal
		})
		if err != nil {
			return err
		}
		return tx.Delete(p)
	})
}
