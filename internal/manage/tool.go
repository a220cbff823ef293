package manage

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"rouse/internal/core"
	"rouse/internal/program"
	"rouse/internal/run"
	"rouse/internal/store"
)

const (
	listTimeout = 30 * time.Second
	// RequiresApproval is the one type of policy.
	RequiresApproval = "requires_approval"
)

// ToolServerInput describes a new tool server.
type ToolServerInput struct {
	Name, URL     string
	Header, Token *string
}

// ToolServerUpdate changes a tool server. Nil fields stay as they are.
type ToolServerUpdate struct {
	URL, Header, Token *string
}

func (in ToolServerUpdate) apply(server *core.ToolServer) error {
	before := server.URL
	var f form
	if f.address("url", &server.URL, in.URL); server.URL == "" {
		f.refuse("url", "must not be blank")
	}
	if server.URL != before && server.Token != "" && in.Token == nil {
		f.refuse("token", `must be given again when url changes, since it would go to a new place; pass "" for none`)
	}
	f.secret("token", &server.Token, in.Token)
	if f.text("header", &server.Header, in.Header, maxName); server.Header != "" && !httpguts.ValidHeaderFieldName(server.Header) {
		f.refuse("header", "must be only a header's name, such as X-Api-Key; its value goes in token")
	}
	return f.err
}

// ToolServers lists the configuration file's tool servers, then the registered ones.
func (s *Service) ToolServers(ctx context.Context) ([]*core.ToolServer, error) {
	var servers []*core.ToolServer
	programs := s.opts.Runner.Programs.ToolServers
	for _, name := range slices.Sorted(maps.Keys(programs)) {
		servers = append(servers, &core.ToolServer{Name: name, Program: programs[name]})
	}
	registered, err := store.All[core.ToolServer](s.Read(ctx))
	return append(servers, registered...), err
}

// CreateToolServer registers an MCP server that speaks HTTP. It does not call it.
func (s *Service) CreateToolServer(ctx context.Context, in ToolServerInput) (*core.ToolServer, error) {
	return write(ctx, s, core.Admin, func(tx *store.Tx) (*core.ToolServer, error) {
		name, err := program.CleanName(in.Name)
		if err != nil {
			return nil, core.Invalid("name", "%v", err)
		}
		if taken, err := s.opts.Runner.ToolServer(tx.Reader, name); err != nil {
			return nil, err
		} else if taken != nil {
			return nil, core.Invalid("name", "there is already a tool server %s", name)
		}
		server := &core.ToolServer{ID: store.NewID[core.ToolServer](tx), Name: name, CreatedAt: tx.Now}
		if err := (ToolServerUpdate{&in.URL, in.Header, in.Token}).apply(server); err != nil {
			return nil, err
		}
		return server, tx.Create(server)
	})
}

// UpdateToolServer changes a registered tool server.
func (s *Service) UpdateToolServer(ctx context.Context, id string, in ToolServerUpdate) (*core.ToolServer, error) {
	return write(ctx, s, core.Admin, func(tx *store.Tx) (*core.ToolServer, error) {
		server, err := require[core.ToolServer](tx.Reader, "id", "tool server", id)
		if err != nil {
			return nil, err
		}
		if err := in.apply(server); err != nil {
			return nil, err
		}
		return server, tx.Save(server)
	})
}

// DeleteToolServer removes a registered tool server that no agent uses.
func (s *Service) DeleteToolServer(ctx context.Context, id string) error {
	return s.change(ctx, core.Admin, func(tx *store.Tx) error {
		server, err := require[core.ToolServer](tx.Reader, "id", "tool server", id)
		if err != nil {
			return err
		}
		err = unusedByAgents(tx, "tool server "+server.Name, "take its tools from them with set_agent_tools", func(agent *core.Agent) bool {
			return slices.Contains(agent.Tools.Servers(), server.Name)
		})
		if err != nil {
			return err
		}
		return tx.Delete(server)
	})
}

// Tool is a tool as clients see it.
type Tool struct {
	ID, Name, Description string
	InputSchema           core.JSON
}

// Tools asks a server for its tools.
func (s *Service) Tools(ctx context.Context, server string) ([]*Tool, error) {
	if err := need(ctx, core.Operator); err != nil {
		return nil, err
	}
	server = strings.ToLower(strings.TrimSpace(server))
	specs, err := s.listTools(ctx, "server", server)
	tools := make([]*Tool, len(specs))
	for i, spec := range specs {
		tools[i] = &Tool{server + "/" + spec.Name, spec.Name, spec.Description, core.JSON(spec.Schema)}
	}
	return tools, err
}

func (s *Service) listTools(ctx context.Context, field, name string) ([]core.ToolSpec, error) {
	if name == core.MemoryServer {
		return run.MemoryTools, nil
	}
	server, err := s.requireToolServer(s.Read(ctx), field, name)
	if err != nil {
		return nil, err
	}
	specs, err := ask(ctx, [...]any{name, server.URL, server.Header, server.Token}, func(ctx context.Context) ([]core.ToolSpec, error) {
		ctx, cancel := context.WithTimeout(ctx, listTimeout)
		defer cancel()
		return s.opts.Runner.Toolbox.List(ctx, server)
	})
	if err != nil {
		return nil, core.Upstream("cannot list the tools of %s: %v", name, err)
	}
	return specs, nil
}

func (s *Service) requireToolServer(r store.Reader, field, name string) (*core.ToolServer, error) {
	server, err := s.opts.Runner.ToolServer(r, name)
	if server == nil && err == nil {
		return nil, core.NotFound(field, "there is no tool server %q; tool_servers lists them", core.Clip(name, 80))
	}
	return server, err
}

func cleanTool(field, entry string) (string, error) {
	server, tool, _ := strings.Cut(core.CleanText(entry), "/")
	server, tool = strings.ToLower(strings.TrimSpace(server)), strings.TrimSpace(tool)
	if server == "" || tool == "" || len(entry) > maxName {
		return "", core.Invalid(field, "%q must be server/tool, or server/* for all of a server's tools", core.Clip(entry, 80))
	}
	return server + "/" + tool, nil
}

// checkTools catches a mistyped name by asking the servers. With strict, one that does not answer is an error.
func (s *Service) checkTools(ctx context.Context, field string, set core.ToolSet, strict bool) error {
	named := slices.DeleteFunc(slices.Clone(set), func(entry string) bool { return strings.HasSuffix(entry, "/*") })
	for _, server := range named.Servers() {
		specs, err := s.listTools(ctx, field, server)
		if err != nil && strict {
			return err
		}
		if missing := run.MissingTool(named, server, specs); err == nil && missing != "" {
			return core.NotFound(field, "%s", missing)
		}
	}
	return nil
}

// SetAgentTools replaces the list of tools that an agent may call.
func (s *Service) SetAgentTools(ctx context.Context, agentID string, tools []string) (*core.Agent, error) {
	if err := need(ctx, core.Admin); err != nil {
		return nil, err
	}
	set, err := cleanTools(tools)
	if err != nil {
		return nil, err
	}
	if err := s.checkTools(ctx, "tools", set, false); err != nil {
		return nil, err
	}
	return s.editAgent(ctx, "agent_id", agentID, func(tx *store.Tx, agent *core.Agent) error { return s.giveTools(tx.Reader, agent, set) })
}

func cleanTools(tools []string) (core.ToolSet, error) {
	if len(tools) > MaxPage {
		return nil, core.Invalid("tools", "lists %d tools; the limit is %d", len(tools), MaxPage)
	}
	var set core.ToolSet
	for _, entry := range tools {
		entry, err := cleanTool("tools", entry)
		if err != nil {
			return nil, err
		}
		if strings.HasPrefix(entry, core.MemoryServer+"/") {
			return nil, core.Invalid("tools", "the memory tools are not listed here; switch them on with configure_agent's memory")
		}
		if !slices.Contains(set, entry) {
			set = append(set, entry)
		}
	}
	return set, nil
}

func (s *Service) giveTools(r store.Reader, agent *core.Agent, set core.ToolSet) error {
	if agent.Kind == core.AgentExternal && set != nil {
		return core.Invalid("agent_id", "%s is an outside agent, which brings its own tools", agent.Label())
	}
	for _, name := range set.Servers() {
		if _, err := s.requireToolServer(r, "tools", name); err != nil {
			return err
		}
	}
	agent.Tools = set
	return nil
}

// AgentPolicyPatchInput switches a policy on or off for one tool.
type AgentPolicyPatchInput struct {
	TargetID   string
	PolicyType string
	Enabled    bool
}

// checkPolicies makes sure that each policy guards a real tool: a mistyped one would guard nothing.
func (s *Service) checkPolicies(ctx context.Context, agentID string, patches []*AgentPolicyPatchInput) (err error) {
	if len(patches) == 0 {
		return nil
	}
	if err := need(ctx, core.Operator); err != nil {
		return err
	}
	agent, err := liveAgent(s.Read(ctx), "id", agentID)
	if err != nil {
		return err
	}
	return s.vetPolicies(ctx, agent, patches)
}

func (s *Service) vetPolicies(ctx context.Context, agent *core.Agent, patches []*AgentPolicyPatchInput) (err error) {
	if agent.Kind == core.AgentExternal {
		return core.Invalid("policies", "%s is an outside agent, which brings its own tools and decides itself when to ask", agent.Label())
	}
	var unseen core.ToolSet
	for _, patch := range patches {
		if !strings.EqualFold(strings.TrimSpace(patch.PolicyType), RequiresApproval) {
			return core.Invalid("policy_type", "must be %s, not %q", RequiresApproval, core.Clip(patch.PolicyType, 80))
		}
		if patch.TargetID, err = cleanTool("target_id", patch.TargetID); err != nil {
			return err
		}
		if server, _, _ := strings.Cut(patch.TargetID, "/"); patch.Enabled && server != core.MemoryServer {
			if _, err := s.requireToolServer(s.Read(ctx), "target_id", server); err != nil {
				return err
			}
		}
		if patch.Enabled && !slices.Contains(agent.Tools, patch.TargetID) {
			unseen = append(unseen, patch.TargetID)
		}
	}
	return s.checkTools(ctx, "target_id", unseen, true)
}

func applyPolicies(agent *core.Agent, patches []*AgentPolicyPatchInput) error {
	for _, patch := range patches {
		agent.Gated = slices.DeleteFunc(agent.Gated, func(entry string) bool { return strings.EqualFold(entry, patch.TargetID) })
		if server, tool, _ := strings.Cut(patch.TargetID, "/"); patch.Enabled {
			agent.Gated = append(agent.Gated, patch.TargetID)
		} else if agent.Gated.Covers(server, tool) {
			return core.Invalid("target_id", "%s/* still covers %s; switch that off, and name the tools that need approval", server, patch.TargetID)
		}
	}
	return nil
}
