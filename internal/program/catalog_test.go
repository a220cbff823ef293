package program_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"rouse/internal/core"
	"rouse/internal/program"
)

const sample = `---
# Programs
tool_servers:
  GitLab:
    command: npx # from PATH
    args: [-y, "@scope/server", 0755, 1.10, true, "", 'it''s', 0x1F, +1]
    env: &shared
      PORT: 8080
      CITY: &city Zürich
      AGAIN: *city
      EMPTY:
      TAGGED: !!str 007
      KEY: |
        one
        two
    pass_env: [CATALOG_TOKEN]
agents:
  coder:
    command: bin/agent
    dir: ../work
    env:
      <<: *shared
  home:
    command: ~/agent
    dir: /srv
`

func load(t *testing.T, folder, text string) (program.Catalog, error) {
	t.Helper()
	path := filepath.Join(folder, "rouse.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return program.Load(path)
}

func TestLoadReadsTheFileHoweverItWasSaved(t *testing.T) {
	t.Setenv("CATALOG_TOKEN", "passed")
	t.Setenv("HOME", "/home/me")
	folder := t.TempDir()
	env := func() map[string]core.Secret {
		return map[string]core.Secret{"PORT": "8080", "CITY": "Zürich", "AGAIN": "Zürich", "EMPTY": "", "TAGGED": "007", "KEY": "one\ntwo\n"}
	}
	want := program.Catalog{
		ToolServers: map[string]*core.Program{"gitlab": {
			Command: "npx", Args: []string{"-y", "@scope/server", "0755", "1.10", "true", "", "it's", "0x1F", "+1"}, Env: env(),
		}},
		Agents: map[string]*core.Program{
			"coder": {Command: folder + "/bin/agent", Dir: filepath.Dir(folder) + "/work", Env: env()},
			"home":  {Command: "/home/me/agent", Dir: "/srv", Env: map[string]core.Secret{}},
		},
	}
	want.ToolServers["gitlab"].Env["CATALOG_TOKEN"] = "passed"

	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for name, text := range map[string]string{"plain": sample, "BOM": "\uFEFF" + sample, "CRLF": crlf, "UTF-16": utf16} {
		got, err := load(t, folder, text)
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
		assert.Equal(t, want.ToolServers["gitlab"], got.ToolServers["gitlab"], name)
	}
}

func TestNothingConfiguredIsAnEmptyCatalog(t *testing.T) {
	for _, text := range []string{"", "# nothing yet\n", "tool_servers:\nagents:\n", "---\n"} {
		got, err := load(t, t.TempDir(), text)
		require.NoError(t, err, text)
		assert.Empty(t, got.ToolServers)
		assert.Empty(t, got.Agents)
	}
	got, err := program.Load("")
	require.NoError(t, err)
	assert.Zero(t, got)

	_, err = program.Load(filepath.Join(t.TempDir(), "missing.yaml"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestMistakesAreNamedWithoutSecrets(t *testing.T) {
	t.Setenv("ROUSE_KEY", "hunter2")
	const head = "agents:\n  a:\n    command: x\n"
	for text, want := range map[string]string{
		head + "    env: {K: hunter2}\n    arg: [y]\n":     `rouse.yaml:5: unknown field "arg"`,
		"# one\r\n# two\r\nmcpServers: {}\r\n":             `rouse.yaml:3: unknown field "mcpServers"`,
		head + "    args: --key hunter2\n":                 "rouse.yaml:4: ",
		head + "    args:\n      - key: hunter2\n":         "rouse.yaml:5: one value belongs here",
		head + "    env: [K=hunter2]\n":                    "rouse.yaml:4: ",
		head + "    env: {K=hunter2}\n":                    "agents.a.env: a key is not the name",
		head + "    env:\n      K: ${K}\n":                 "list the variable under pass_env",
		head + "    pass_env: [ROUSE_KEY]\n":               "ROUSE_KEY is one of Rouse's own",
		head + "    pass_env: [K=hunter2]\n":               "list bare names",
		head + "    pass_env: [CATALOG_UNSET]\n":           "CATALOG_UNSET is not set",
		head + "    env: {K: v}\n    pass_env: [K]\n":      "under env too",
		head + "    command: y\n":                          "rouse.yaml:4: ",
		head + "\tdir: y\n":                                "rouse.yaml:4: ",
		head + "  A:\n    command: y\n":                    `"a" is there twice`,
		head + "---\ntool_servers: {}\n":                   "second YAML document",
		head + "    dir: caf\xe9\n":                        "save the file as UTF-8",
		head + "    dir:\u00A0y\n    args: []\n":           "no-break spaces",
		"agents:\n  a:\n":                                  "agents.a.command: missing",
		"agents:\n  a:\n    command: npx -y hunter2\n":     "list the rest under args",
		"agents:\n  - command: x\n":                        "rouse.yaml:2: ",
		"agents:\n  1: {command: x}\n":                     "rouse.yaml",
		"tool_servers:\n  my_server:\n    command: x\n":    `"my_server" will not do`,
		"tool_servers:\n  Memory:\n    command: hunter2\n": "taken by the built-in tools",
	} {
		_, err := load(t, t.TempDir(), text)
		if assert.ErrorContains(t, err, want, text) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestCleanName(t *testing.T) {
	for want, typed := range map[string]string{"git-lab2": " Git-Lab2 ", strings.Repeat("a", 31): strings.Repeat("a", 31)} {
		got, err := program.CleanName(typed)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, typed := range []string{"", "2fa", "a/b", "a b", "MEMORY", strings.Repeat("a", 32)} {
		_, err := program.CleanName(typed)
		assert.ErrorAs(t, err, new(*core.Error), typed)
	}
}
