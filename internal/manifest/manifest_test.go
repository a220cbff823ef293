package manifest_test

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"rouse/internal/manifest"
)

func read(t *testing.T, text string) *manifest.Source {
	source, err := manifest.Read("f.yaml", []byte(text))
	require.NoError(t, err, text)
	return source
}

func TestAFileSavedOnWindowsReadsTheSame(t *testing.T) {
	data, err := os.ReadFile("../../examples/agents.yaml")
	require.NoError(t, err)
	clean, crlf := read(t, string(data)), strings.ReplaceAll(string(data), "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for _, text := range []string{crlf, "\uFEFF" + crlf, wide} {
		assert.Equal(t, clean, read(t, text))
	}
	assert.Equal(t, []string{"GITLAB_SECRET", "OPENAI_API_KEY"}, clean.Variables())
	assert.Equal(t, "f.yaml:40", clean.Place("agents[0].jobs[0].triggers[0].fields.cron"))
	assert.Equal(t, "f.yaml:22", clean.Place("agents[0].settings.absent"))
}

func TestValuesAreReadAsTyped(t *testing.T) {
	agents := read(t, `agents:
  - name: 007
    model: 4.10
    active: Yes
    plan: &plan Work.
    settings: &limits {max_steps: 010, runs_per_hour: "1_000"}
  - {name: no, plan: *plan, settings: *limits}
`).Agents
	limits := manifest.Settings{MaxSteps: new(manifest.Whole(10)), RunsPerHour: new(manifest.Whole(1000))}
	assert.Equal(t, []manifest.Agent{
		{Name: "007", Model: "4.10", Active: new(manifest.Switch(true)), Plan: "Work.", Settings: limits},
		{Name: "no", Plan: "Work.", Settings: limits},
	}, agents)
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"agents:\n  - name: A\n    pln: x\n":                     `f.yaml:3: unknown field "pln" (did you mean plan?)`,
		"agents:\n  - name: A\n    max_steps: 3\n":               `f.yaml:3: unknown field "max_steps" at this place`,
		"alert_channels:\n  - name: A\n    uri: x\n":             `f.yaml:3: unknown field "uri" (did you mean url?)`,
		"agents:\n  - name: A\n    name: B\n":                    `f.yaml:3: mapping key "name" already defined`,
		"agents:\n  - name: A\n    plan: {body}\n":               "f.yaml:3: one value belongs here",
		"agents:\n  - name: A\n    active: maybe\n":              "f.yaml:3: true or false",
		"budget:\n  tokens_per_day: 1.5\n":                       "f.yaml:2: a whole number",
		"budget:\n  cost_per_day: 1,5\n":                         "f.yaml:2: a number",
		"providers:\n  - name: A\n    api_key: sk-hunter2\n":     "f.yaml:3: a secret is never written in the file",
		"providers:\n  - name: A\n    api_key: $hunter2hunter\n": "f.yaml:3: a secret is never written in the file",
		"\r\n":                          "f.yaml is empty",
		"skills: []\n---\nagents: []\n": "second YAML document",
	} {
		_, err := manifest.Read("f.yaml", []byte(text))
		require.ErrorContains(t, err, want, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAnyTextSurvivesWritingAndReading(t *testing.T) {
	pieces := []string{
		"a", "word", "é", "😀", " ", "  ", "\n", "\n", "\n\n", "\r", "\t", "#", " #", ": ", ":", "- ", "---", "...", "'", `"`, `\`, `\n`, "{", "}", "[", "*", "&", "|", ">",
		"%", "@", "!", "?", ",", "<<", "=", "/", ".", "0", "1.10", "null", "~", "true", "no", "\x1b", "\u0085", "\u00a0", "\u2028", "\u202e", "\ufeff",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var text manifest.Text
		for range 1 + random.IntN(6) {
			text += manifest.Text(pieces[random.IntN(len(pieces))])
		}
		file := manifest.File{Agents: []manifest.Agent{
			{Name: text, Skills: []manifest.Text{text}, Triggers: []manifest.Trigger{{Name: "t", Type: "t", Fields: map[string]manifest.Text{"prompt": text}}}},
		}}
		written, err := manifest.Write(file)
		require.NoError(t, err)
		require.Equal(t, file, read(t, written).File, written)
	}
}
