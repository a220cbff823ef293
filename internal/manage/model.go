package manage

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"rouse/internal/core"
	"rouse/internal/store"
)

// ProviderTest is the result of one small model call.
type ProviderTest struct {
	OK           bool
	Error, Model string
}

// TestProvider makes one small call, and gives the provider's own words if it fails.
func (s *Service) TestProvider(ctx context.Context, id string, model *string) (*ProviderTest, error) {
	if err := need(ctx, core.Admin); err != nil {
		return nil, err
	}
	provider, err := require[core.Provider](s.Read(ctx), "id", "provider", id)
	if err != nil || provider.Kind == core.ProviderDryRun {
		return &ProviderTest{OK: true}, err
	}
	reply, err := s.opts.Runner.AskOnce(ctx, provider, strings.TrimSpace(valueOf(model)), "", "Answer with the word OK.", 256)
	if err != nil {
		return &ProviderTest{Error: err.Error()}, nil
	}
	return &ProviderTest{OK: true, Model: reply.Model}, nil
}

// ModelPrices lists the prices.
func (s *Service) ModelPrices(ctx context.Context) ([]*core.Price, error) {
	return s.Read(ctx).Prices()
}

// SetModelPrice says what a model costs from now on. Runs that are past keep their cost.
func (s *Service) SetModelPrice(ctx context.Context, model string, input, output float64) (*core.Price, error) {
	return write(ctx, s, core.Admin, func(tx *store.Tx) (*core.Price, error) {
		price := &core.Price{InputPerMillion: input, OutputPerMillion: output}
		var f form
		if f.text("model", &price.Model, new(strings.ToLower(model)), maxName); price.Model == "" {
			f.refuse("model", "must not be blank")
		}
		f.amount("input_per_million", input)
		if f.amount("output_per_million", output); f.err != nil {
			return nil, f.err
		}
		return price, tx.SetPrice(price)
	})
}

func (f *form) amount(field string, value float64) {
	if inRange := value >= 0 && value <= 1e12; !inRange {
		f.refuse(field, "must be a number from 0 up, not %v", value)
	}
}

// DeleteModelPrice makes a model's price unknown.
func (s *Service) DeleteModelPrice(ctx context.Context, model string) error {
	return s.change(ctx, core.Admin, func(tx *store.Tx) error {
		prices, err := tx.Prices()
		for _, price := range prices {
			if strings.EqualFold(price.Model, strings.TrimSpace(model)) {
				return tx.Delete(price)
			}
		}
		return cmp.Or(err, core.NotFound("model", "no price is set for %q; model_prices lists them", core.Clip(model, 80)))
	})
}

// CreateAgentInput asks for an agent in words. CreationSource is accepted and not kept.
type CreateAgentInput struct {
	Prompt         string
	AgentModel     *string
	PendingFileIDs []string
	CreationSource *string
}

const designerPrompt = `You design AI agents. The user describes one. Answer with one JSON object and nothing else, with these string fields:
"name" (two or three words), "role" (a few words), "role_description" (one paragraph), "goal" (one sentence) and
"plan" (Markdown: the numbered steps that the agent follows each time it is woken).`

// CreateAgent has the default provider write an inactive agent's profile, goal and plan.
func (s *Service) CreateAgent(ctx context.Context, in CreateAgentInput) (*core.Agent, error) {
	f := form{need(ctx, core.Operator)}
	var prompt, model string
	if f.text("prompt", &prompt, &in.Prompt, maxLongText); prompt == "" {
		f.refuse("prompt", "must describe the agent")
	}
	if f.text("agent_model", &model, in.AgentModel, maxName); len(in.PendingFileIDs) > 0 {
		f.refuse("pending_file_ids", "Rouse keeps no knowledge files; put their text in a skill with create_agent_skill")
	}
	if f.err != nil {
		return nil, f.err
	}
	model = cmp.Or(core.VendorModels[core.AgentModel(strings.ToUpper(model))], model)
	provider, err := s.Read(ctx).DefaultProvider()
	if provider == nil {
		return nil, cmp.Or(err, core.Invalid("prompt", "create_agent needs a model to write the agent, and there is no default provider; "+
			"add one that is not DRY_RUN with create_provider, or use create_blank_agent"))
	}
	reply, err := s.opts.Runner.AskOnce(ctx, provider, cmp.Or(provider.Model, model), designerPrompt, prompt, core.DefaultLimits.MaxOutputTokens)
	if err != nil {
		return nil, core.Upstream("provider %s could not write the agent: %v", provider.Name, err)
	}
	var design struct {
		Name, Role, Goal, Plan string
		RoleDescription        string `json:"role_description"`
	}
	// Models wrap JSON in code fences and remarks.
	_, object, _ := strings.Cut(reply.Text, "{")
	if json.NewDecoder(strings.NewReader("{"+object)).Decode(&design) != nil || strings.TrimSpace(design.Name) == "" || strings.TrimSpace(design.Plan) == "" {
		return nil, core.Upstream("provider %s did not write a name and a plan; try again, or use create_blank_agent. It said: %s",
			provider.Name, core.Headline(reply.Text, 300))
	}
	clean := func(text string, most int) string { return core.Clip(strings.TrimSpace(core.CleanText(text)), most) }
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*core.Agent, error) {
		agent := newAgent(tx)
		agent.Profile = core.Profile{Name: clean(design.Name, maxName), Role: clean(design.Role, maxName), RoleDescription: clean(design.RoleDescription, maxLongText)}
		agent.Goal, agent.Plan, agent.UserPrompt, agent.Model = clean(design.Goal, maxLongText), clean(design.Plan, maxLongText), prompt, model
		return agent, tx.Create(agent)
	})
}
