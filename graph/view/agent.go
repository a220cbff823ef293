package view

import (
	"rouse/internal/core"
	"rouse/internal/manage"
	"rouse/internal/store"
)

// CustomAgent is an agent.
type CustomAgent struct {
	*core.Agent
	AppFeatureID, AgentUserID core.ID
	Knowledge                 []*AgentKnowledgeEntry
}

// AgentKnowledgeEntry is a type of monday.com's that Rouse has no values of.
type AgentKnowledgeEntry struct {
	ID, KnowledgeReferenceID core.ID
	Metadata                 *AgentKnowledgeMetadata
	SourceType, State        *string
}

// AgentKnowledgeMetadata is a type of monday.com's that Rouse has no values of.
type AgentKnowledgeMetadata struct {
	FileName, FileType string
	AssetID            core.ID
}

// AgentPolicyInfo is a policy that is switched on.
type AgentPolicyInfo struct {
	ID, TargetID, PolicyType string
}

// Agents makes the views of agents.
var Agents List[core.Agent, CustomAgent] = func(_ store.Reader, agents []*core.Agent) []*CustomAgent {
	return each(agents, func(agent *core.Agent) *CustomAgent {
		return &CustomAgent{Agent: agent, Knowledge: []*AgentKnowledgeEntry{}}
	})
}

// Tools lists what the agent may call.
func (a *CustomAgent) Tools() []string { return a.Agent.Tools }

// Policies lists the tools that need approval.
func (a *CustomAgent) Policies() []*AgentPolicyInfo {
	return each(a.Gated, func(tool string) *AgentPolicyInfo {
		return &AgentPolicyInfo{manage.RequiresApproval + ":" + tool, tool, manage.RequiresApproval}
	})
}
