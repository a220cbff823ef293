package run

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"rouse/internal/core"
	"rouse/internal/store"
)

// maxTools is the most that OpenAI takes in one request.
const maxTools = 128

// toolset is what a run offers its model.
type toolset struct {
	specs []core.ToolSpec
	// byName goes by the name that the model sees.
	byName map[string]offered
}

type offered struct{ server, tool string }

func (o offered) String() string { return o.server + "/" + o.tool }

var notInToolName = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// add offers a tool under a name that the vendors take, and that is the same in every run.
func (set *toolset) add(server string, spec core.ToolSpec) {
	tool := offered{server, spec.Name}
	spec.Name = server + "__" + tool.tool
	if safe := notInToolName.ReplaceAllString(spec.Name, "_"); safe != spec.Name || len(safe) > 64 {
		spec.Name = fmt.Sprintf("%.55s_%.4x", safe, sha256.Sum256([]byte(spec.Name)))
	}
	if _, twice := set.byName[spec.Name]; !twice {
		set.specs, set.byName[spec.Name] = append(set.specs, spec), tool
	}
}

// ToolServer gives the tool server with this name, or nil. One from the configuration file comes first.
func (r *Runner) ToolServer(reader store.Reader, name string) (*core.ToolServer, error) {
	if program := r.Programs.ToolServers[name]; program != nil {
		return &core.ToolServer{Name: name, Program: program}, nil
	}
	return r.servers.Get(reader, name)
}

func (w *worker) toolServer(ctx context.Context, name string) (*core.ToolServer, error) {
	server, err := read(ctx, w, func(r store.Reader) (*core.ToolServer, error) { return w.ToolServer(r, name) })
	if server == nil && err == nil {
		return nil, fail("the agent uses the tool server %s, which no longer exists; mend its tools with set_agent_tools", name)
	}
	return server, err
}

// gatherTools fails the run if one of the agent's tools is not to be had: it could only pretend to do its work.
func (w *worker) gatherTools(ctx context.Context) (*toolset, error) {
	set := &toolset{byName: map[string]offered{}}
	for _, name := range w.agent.Tools.Servers() {
		server, err := w.toolServer(ctx, name)
		if err != nil {
			return nil, err
		}
		var specs []core.ToolSpec
		_, err = w.persist(ctx, "tool server "+name, nil, func(*core.Step) (err error) {
			limited, cancel := w.toolDeadline(ctx)
			defer cancel()
			if specs, err = w.Toolbox.List(limited, server); err != nil {
				_, refused := errors.AsType[*core.Error](err)
				return &core.ModelError{Message: fmt.Sprintf("cannot list the tools of %s: %v", name, err), Passing: !refused}
			}
			return nil
		})
		if fault, ok := errors.AsType[*core.ModelError](err); ok {
			return nil, fail("%s", fault.Message)
		} else if err != nil {
			return nil, err
		}
		if missing := MissingTool(w.agent.Tools, name, specs); missing != "" {
			return nil, fail("%s; mend the agent's tools with set_agent_tools", missing)
		}
		for _, spec := range specs {
			if w.agent.Tools.Covers(name, spec.Name) {
				set.add(name, spec)
			}
		}
	}
	if w.agent.Memory {
		for _, spec := range MemoryTools {
			set.add(core.MemoryServer, spec)
		}
	}
	if len(set.specs) > maxTools {
		return nil, fail("the agent has %d tools, and the limit is %d; name fewer with set_agent_tools", len(set.specs), maxTools)
	}
	return set, nil
}

// MissingTool says which of the wanted tools a server lacks, or gives "".
func MissingTool(wanted core.ToolSet, server string, has []core.ToolSpec) string {
	names := make([]string, len(has))
	for i, spec := range has {
		names[i] = spec.Name
	}
	for _, entry := range wanted {
		tool, ours := strings.CutPrefix(entry, server+"/")
		if ours && tool != "*" && !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, tool) }) {
			return fmt.Sprintf("%s has no tool %q; its tools are %s", server, tool, core.Clip(strings.Join(names, ", "), 1000))
		}
	}
	return ""
}
