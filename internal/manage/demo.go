package manage

import (
	"context"

	"rouse/internal/core"
	"rouse/internal/source/webhook"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

// DemoDoor is how to wake the demo's CI doctor.
type DemoDoor struct {
	AgentID core.ID
	Path    string
	Secret  core.Secret
}

// Demo fills a database that was never used with two agents that call no model. It gives the way to
// the CI doctor, or nil if there is none, or if its secret is no longer the demo's to show.
func (s *Service) Demo(ctx context.Context) (*DemoDoor, error) {
	secret := core.Secret(s.opts.Store.Derive("demo connector"))
	return write(ctx, s, core.Admin, func(tx *store.Tx) (*DemoDoor, error) {
		if tx.Unused() {
			if err := seedDemo(tx, secret); err != nil {
				return nil, err
			}
		}
		connector, err := store.Get[core.Connector](tx.Reader, 1)
		if connector == nil || connector.Secret != secret {
			return nil, err
		}
		routes, err := tx.Triggers(store.TriggerFilter{ConnectorID: connector.ID})
		if len(routes) == 0 {
			return nil, err
		}
		return &DemoDoor{routes[0].AgentID, webhook.Prefix + connector.ID.String() + trigger.CleanPath(routes[0].Fields["path"]), secret}, err
	})
}

func seedDemo(tx *store.Tx, secret core.Secret) error {
	provider := &core.Provider{ID: store.NewID[core.Provider](tx), Name: "Dry run", Kind: core.ProviderDryRun, CreatedAt: tx.Now}
	connector := newConnector(tx, core.ConnectorWebhook, core.SchemeGitLab)
	connector.Name, connector.Secret = "GitLab", secret
	for _, row := range []any{provider, connector} {
		if err := tx.Create(row); err != nil {
			return err
		}
	}
	for _, demo := range []struct {
		name, role, plan, triggerType string
		fields                        map[string]any
	}{
		{"CI doctor", "Explains failed CI jobs", "Find the first real error in the job, name its likely cause, and propose a fix.", trigger.Webhook, map[string]any{
			"connector_id": connector.ID.String(), "path": "/ci-doctor", "filter": "build_status = failed",
			"prompt": "A GitLab job has failed. Find out why.\n\n{body}",
		}},
		{"Morning report", "Writes the daily report", "Sum up what changed since yesterday in five lines.", trigger.Schedule, map[string]any{
			"cron": "0 9 * * MON-FRI", "prompt": "Write the report for {scheduled_at}.",
		}},
	} {
		agent := newAgent(tx)
		agent.Profile, agent.Plan = core.Profile{Name: demo.name, Role: demo.role}, demo.plan
		agent.State, agent.ProviderID = core.AgentActive, provider.ID
		if err := tx.Create(agent); err != nil {
			return err
		}
		if _, err := attach(tx, agent, demo.triggerType, demo.fields); err != nil {
			return err
		}
	}
	return nil
}
