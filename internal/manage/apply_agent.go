package manage

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"rouse/internal/core"
	"rouse/internal/manifest"
)

const minSigningSecret = 16

func (a *applier) agents(file *manifest.File) error {
	m := agentIdentity.matcher(a.stored.agents)
	for i, entry := range file.Agents {
		if err := m.entry("agents", i, entry.Name, func(agent *core.Agent) error { return a.agent(entry, agent) }); err != nil {
			return err
		}
	}
	m.rest(a, "", func(ctx context.Context, id string) error {
		_, err := a.DeleteAgent(ctx, id)
		return err
	})
	return nil
}

func (a *applier) agent(entry manifest.Agent, agent *core.Agent) error {
	isNew := agent == nil
	if isNew {
		agent = newAgent(a.tx)
	}
	err := a.put(agent, isNew, func() error {
		if err := a.thinker(entry, agent, isNew); err != nil {
			return err
		}
		for _, step := range []func(manifest.Agent, *core.Agent) error{profile, a.settings, a.agentSkills, a.tools, a.policies, a.commands} {
			if err := step(entry, agent); err != nil {
				return err
			}
		}
		return applyBudget(&agent.Budget, entry.Budget, core.DefaultBudget)
	}, func() { touchAgent(a.tx, agent) })
	if err != nil {
		return err
	}
	return a.duties(entry, agent)
}

// thinker sets who does the agent's thinking: Rouse, a callback or a local program.
func (a *applier) thinker(entry manifest.Agent, agent *core.Agent, isNew bool) error {
	var f form
	sort := func(callback, program string) string {
		switch {
		case callback != "":
			return "an agent behind a callback_url"
		case program != "":
			return "a local program"
		}
		return "an agent that thinks with a provider"
	}
	if !isNew {
		fixed(&f, "", sort(agent.CallbackURL, agent.Program), sort(string(entry.CallbackURL), string(entry.Program)))
	}
	switch {
	case entry.CallbackURL != "" && entry.Program != "":
		f.refuse("program", "an agent has a callback_url or a program; give only one of them")
	case entry.CallbackURL != "":
		stored := agent.SigningSecret
		if agent.Kind = core.AgentExternal; f.callback(agent, given(entry.CallbackURL)) != "" {
			stored = ""
		}
		f.secret("signing_secret", &agent.SigningSecret, a.neededSecret(&f, "signing_secret", entry.SigningSecret, stored))
		if len(agent.SigningSecret) < minSigningSecret {
			f.refuse("signing_secret", "needs at least %d characters", minSigningSecret)
		}
	case entry.SigningSecret != nil:
		f.refuse("signing_secret", "signs the calls to a callback_url, and there is none")
	case fold(string(entry.Program)) != agent.Program:
		return cmp.Or(f.err, a.setProgram(agent, string(entry.Program)))
	}
	return f.err
}

func profile(entry manifest.Agent, agent *core.Agent) error {
	if entry.Active != nil && bool(*entry.Active) != (agent.State == core.AgentActive) {
		if agent.State, agent.InactiveReason = core.AgentActive, ""; !*entry.Active {
			agent.State, agent.InactiveReason = core.AgentInactive, core.DeactivatedByUser
		}
	}
	return cmp.Or(
		CreateBlankAgentInput{AvatarURL: given(entry.AvatarURL), BackgroundColor: given(entry.BackgroundColor), UserPrompt: given(entry.UserPrompt)}.apply(agent),
		UpdateAgentInput{
			Name: given(entry.Name), Role: given(entry.Role), RoleDescription: given(entry.RoleDescription), Goal: given(entry.Goal), Plan: given(entry.Plan),
		}.apply(agent))
}

func (a *applier) settings(entry manifest.Agent, agent *core.Agent) error {
	provider, err := providerIdentity.refer("provider", a.stored.providers, entry.Provider)
	in, usual := entry.Settings, usualLimits(agent)
	return cmp.Or(err, AgentSettingsInput{ProviderID: new(valueOf(provider)), Model: given(entry.Model)}.apply(a.tx, agent),
		under("settings", "", AgentSettingsInput{
			MaxConcurrentRuns: givenOr(in.MaxConcurrentRuns, usual.MaxConcurrentRuns), RunsPerHour: givenOr(in.RunsPerHour, usual.RunsPerHour),
			MaxOutputTokens: givenOr(in.MaxOutputTokens, usual.MaxOutputTokens), MaxRunSeconds: givenOr(in.MaxRunSeconds, usual.MaxRunSeconds),
			MaxSteps: givenOr(in.MaxSteps, usual.MaxSteps), MaxToolSeconds: givenOr(in.MaxToolSeconds, usual.MaxToolSeconds),
			MaxToolResultKB: givenOr(in.MaxToolResultKB, usual.MaxToolResultKB), Memory: new(bool(in.Memory)),
		}.apply(a.tx, agent)))
}

func (a *applier) agentSkills(entry manifest.Agent, agent *core.Agent) error {
	agent.SkillIDs = agent.SkillIDs[:0]
	for _, name := range entry.Skills {
		id, err := skillIdentity.refer("skills", a.stored.skills, name)
		if id != nil {
			err = attachSkill(a.tx.Reader, agent, *id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tools asks tool servers only about a list that has changed.
func (a *applier) tools(entry manifest.Agent, agent *core.Agent) error {
	set, err := cleanTools(convert[string](entry.Tools))
	if err != nil || slices.Equal(set, agent.Tools) {
		return err
	}
	return cmp.Or(a.giveTools(a.tx.Reader, agent, set), a.checkTools(a.ctx, "tools", set, false))
}

func (a *applier) policies(entry manifest.Agent, agent *core.Agent) error {
	var all, added []*AgentPolicyPatchInput
	for _, tool := range entry.NeedApproval {
		target, err := cleanTool(RequiresApproval, string(tool))
		if err != nil {
			return err
		}
		if all = append(all, &AgentPolicyPatchInput{target, RequiresApproval, true}); !slices.Contains(agent.Gated, target) {
			added = append(added, all[len(all)-1])
		}
	}
	if added != nil {
		if err := a.vetPolicies(a.ctx, agent, added); err != nil {
			return err
		}
	}
	agent.Gated = agent.Gated[:0]
	return applyPolicies(agent, all)
}

func (a *applier) commands(entry manifest.Agent, agent *core.Agent) error {
	kind := identity[core.Command]{"command", func(c *core.Command) (core.ID, string) { return 0, c.Name }}
	m := kind.matcher(agent.Commands)
	for i, c := range entry.Commands {
		err := m.entry("commands", i, manifest.Text(commandName(string(c.Name))), func(*core.Command) error {
			return setCommand(agent, string(c.Name), string(c.Prompt), given(c.Description))
		})
		if err != nil {
			return err
		}
	}
	m.rest(a, ownedBy(agent), func(ctx context.Context, name string) error {
		_, err := a.RemoveAgentCommand(ctx, agent.ID.String(), name)
		return err
	})
	return nil
}

func ownedBy(agent *core.Agent) string {
	return fmt.Sprint(" of ", agentIdentity.label(agent.Profile.Name))
}
