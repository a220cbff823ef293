package program

import (
	"errors"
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

// entry is one program as the file spells it.
type entry struct {
	Command literal            `yaml:"command"`
	Args    []literal          `yaml:"args"`
	Env     map[string]literal `yaml:"env"`
	PassEnv []string           `yaml:"pass_env"`
	Dir     literal            `yaml:"dir"`
}

type literal = yamlfile.Literal

var (
	variablePattern  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]*$`)
	referencePattern = regexp.MustCompile(`^\$\{\w+\}$`)
)

// program checks the entry. Its errors start with the key at fault.
func (e entry) program(folder string) (*core.Program, error) {
	var (
		p   = &core.Program{Command: strings.TrimSpace(string(e.Command))}
		err error
	)
	if p.Command == "" {
		return nil, errors.New("command: missing; name the program to start, such as npx")
	}
	spaced := strings.ContainsAny(p.Command, " \t")
	if strings.Contains(p.Command, "/") {
		if p.Command, err = resolve(p.Command, folder); err != nil {
			return nil, fmt.Errorf("command: %w", err)
		}
	}
	if _, err := os.Stat(p.Command); spaced && err != nil {
		return nil, errors.New("command: it holds a space and is not a file; name the program alone, and list the rest under args")
	}
	if e.Dir != "" {
		if p.Dir, err = resolve(string(e.Dir), folder); err != nil {
			return nil, fmt.Errorf("dir: %w", err)
		}
	}
	for _, arg := range e.Args {
		p.Args = append(p.Args, string(arg))
	}
	p.Env, err = e.environment()
	return p, err
}

func resolve(path, folder string) (string, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		home, err := os.UserHomeDir()
		return filepath.Join(home, path[1:]), err
	}
	if filepath.IsAbs(path) {
		return path, nil
	}
	return filepath.Join(folder, path), nil
}

func (e entry) environment() (map[string]core.Secret, error) {
	env := map[string]core.Secret{}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		if !variablePattern.MatchString(name) {
			return nil, errors.New("env: a key is not the name of a variable; write each as NAME: value")
		}
		if referencePattern.MatchString(string(e.Env[name])) {
			return nil, fmt.Errorf("env: %s: %s is not expanded; list the variable under pass_env", name, e.Env[name])
		}
		env[name] = core.Secret(e.Env[name])
	}
	for _, name := range e.PassEnv {
		value, set := os.LookupEnv(name)
		_, given := e.Env[name]
		switch {
		case !variablePattern.MatchString(name):
			return nil, errors.New("pass_env: an item is not the name of a variable; list bare names, as in [GITLAB_TOKEN]")
		case strings.HasPrefix(strings.ToUpper(name), "ROUSE_"):
			return nil, fmt.Errorf("pass_env: %s is one of Rouse's own settings, which no program gets", name)
		case given:
			return nil, fmt.Errorf("pass_env: %s is under env too; keep one of them", name)
		case !set:
			return nil, fmt.Errorf("pass_env: %s is not set in Rouse's environment; set it, or take it off the list", name)
		}
		env[name] = core.Secret(value)
	}
	return env, nil
}
