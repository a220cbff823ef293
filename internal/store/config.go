package store

import "rouse/internal/core"

// TokenByHash gives the token with this hash, or nil.
func (r Reader) TokenByHash(hash string) (*core.Token, error) {
	return first[core.Token](r.db().Where("hash = ?", hash))
}

// Agents gives the agents that are not deleted, oldest first. Nil ids and a zero limit restrict nothing.
func (r Reader) Agents(ids []core.ID, limit int) ([]*core.Agent, error) {
	query := r.db().Where("state <> ?", core.AgentDeleted).Order("id")
	if ids != nil {
		query = query.Where("id IN ?", ids)
	}
	if limit > 0 {
		query = query.Limit(limit)
	}
	return find[core.Agent](query)
}

// DefaultProvider gives the provider of agents that name none, or nil.
func (r Reader) DefaultProvider() (*core.Provider, error) {
	return first[core.Provider](r.db().Where("kind <> ?", core.ProviderDryRun).Order("preferred DESC, id"))
}

// ClearPreferredProvider makes way for another default.
func (tx *Tx) ClearPreferredProvider() error {
	return tx.reconfigure().Exec("UPDATE providers SET preferred = ?", false).Error
}

// HasConnector reports whether any connector has this scheme.
func (r Reader) HasConnector(scheme core.Scheme) (bool, error) {
	var count int64
	err := r.db().Model(&core.Connector{}).Where("scheme = ?", scheme).Count(&count).Error
	return count > 0, err
}

// Unused reports whether no agent, provider or connector was ever made.
func (tx *Tx) Unused() bool {
	return tx.lastIDs["agents"]+tx.lastIDs["providers"]+tx.lastIDs["connectors"] == 0
}

// ToolServerNamed gives the tool server that the API registered under a name, or nil.
func (r Reader) ToolServerNamed(name string) (*core.ToolServer, error) {
	return first[core.ToolServer](r.db().Where("name = ?", name))
}

// Prices lists the prices by model.
func (r Reader) Prices() ([]*core.Price, error) { return find[core.Price](r.db().Order("model")) }

// DeleteTokensOf revokes an outside agent's tokens.
func (tx *Tx) DeleteTokensOf(agent core.ID) error {
	return tx.reconfigure().Exec("DELETE FROM tokens WHERE agent_id = ?", agent).Error
}

// SetPrice stores a model's price, in place of any that it had.
func (tx *Tx) SetPrice(price *core.Price) error { return tx.reconfigure().Save(price).Error }
