// Package program reads the configuration file that names local programs, and starts them.
package program

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rouse/internal/core"
	"rouse/internal/yamlfile"
)

// Catalog holds the programs that Rouse may start, by name.
type Catalog struct{ ToolServers, Agents map[string]*core.Program }

const layout = "the file has tool_servers and agents, and under each name in them " +
	"command (text), args (a list), env (a map), pass_env (a list) and dir (text)"

type file struct {
	ToolServers map[string]entry `yaml:"tool_servers"`
	Agents      map[string]entry `yaml:"agents"`
}

var namePattern = regexp.MustCompile(`^[a-z][a-z0-9-]{0,30}$`)

// CleanName gives the name of a tool server or a program as Rouse keeps it.
func CleanName(name string) (string, error) {
	clean := strings.ToLower(strings.TrimSpace(name))
	if !namePattern.MatchString(clean) {
		return "", core.Invalid("name",
			"%q will not do: use up to 31 letters a to z, digits and hyphens, a letter first, as in git-lab", core.Clip(name, 60))
	}
	if clean == core.MemoryServer {
		return "", core.Invalid("name", "%q is taken by the built-in tools; choose another", clean)
	}
	return clean, nil
}

// Load reads the configuration file. An empty path gives an empty catalog.
func Load(path string) (Catalog, error) {
	if path == "" {
		return Catalog{}, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Catalog{}, fmt.Errorf("cannot read the configuration file: %w", err)
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return Catalog{}, err
	}
	var read file
	if _, err := yamlfile.Decode(path, data, &read, layout); err != nil {
		return Catalog{}, err
	}
	var catalog Catalog
	if catalog.ToolServers, err = programs("tool_servers", read.ToolServers, folder); err == nil {
		catalog.Agents, err = programs("agents", read.Agents, folder)
	}
	if err != nil {
		return Catalog{}, fmt.Errorf("%s: %w", path, err)
	}
	return catalog, nil
}

func programs(section string, entries map[string]entry, folder string) (map[string]*core.Program, error) {
	found := make(map[string]*core.Program, len(entries))
	for _, typed := range slices.Sorted(maps.Keys(entries)) {
		name, err := CleanName(typed)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", section, err)
		}
		if found[name] != nil {
			return nil, fmt.Errorf("%s: %q is there twice, as names ignore case; rename one", section, name)
		}
		if found[name], err = entries[typed].program(folder); err != nil {
			return nil, fmt.Errorf("%s.%s.%w", section, typed, err)
		}
	}
	return found, nil
}
