package server_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

var (
	recordedType = regexp.MustCompile(`(?m)^(\w+) (\w+)(.*(?:\n .*)*)`)
	argumentList = regexp.MustCompile(`\((.*)\)`)
)

// slot is a field, an argument or an enum's value, as the record spells it.
type slot struct {
	text string
	// demanded is set where every client has to send it.
	demanded bool
}

func typedSlot(name string, kind *ast.Type, fallback *ast.Value, input bool) slot {
	if fallback != nil {
		return slot{text: name + ":" + kind.String() + "=" + fallback.String()}
	}
	return slot{name + ":" + kind.String(), input && kind.NonNull}
}

// compare lists the recorded slots that are not served, and the served ones that old clients would fail to send.
func compare(place string, recorded []string, served []slot) (breaks []string) {
	for _, text := range recorded {
		if !slices.ContainsFunc(served, func(s slot) bool { return s.text == text }) {
			breaks = append(breaks, fmt.Sprintf("%s no longer has %s", place, text))
		}
	}
	for _, s := range served {
		if s.demanded && !slices.Contains(recorded, s.text) {
			breaks = append(breaks, fmt.Sprintf("%s now demands %s", place, s.text))
		}
	}
	return breaks
}

func breakingChanges(record string, served *ast.Schema) (breaks []string) {
	for _, entry := range recordedType.FindAllStringSubmatch(record, -1) {
		name, kind, members := entry[1], ast.DefinitionKind(entry[2]), entry[3]
		definition := served.Types[name]
		if definition == nil || definition.Kind != kind {
			breaks = append(breaks, fmt.Sprintf("there is no %s %s", kind, name))
			continue
		}
		var slots []slot
		for _, value := range definition.EnumValues {
			slots = append(slots, slot{text: value.Name})
		}
		for _, field := range definition.Fields {
			slots = append(slots, typedSlot(field.Name, field.Type, field.DefaultValue, kind == ast.InputObject))
		}
		var recorded []string
		for _, member := range strings.Fields(members) {
			bare := argumentList.ReplaceAllString(member, "")
			recorded = append(recorded, bare)
			fieldName, _, _ := strings.Cut(bare, ":")
			if field := definition.Fields.ForName(fieldName); field != nil {
				var arguments []slot
				for _, a := range field.Arguments {
					arguments = append(arguments, typedSlot(a.Name, a.Type, a.DefaultValue, true))
				}
				listed := strings.FieldsFunc(argumentList.FindString(member), func(r rune) bool { return strings.ContainsRune("(,)", r) })
				breaks = append(breaks, compare(name+"."+fieldName, listed, arguments)...)
			}
		}
		breaks = append(breaks, compare(name, recorded, slots)...)
	}
	return breaks
}

func TestTheSchemaKeepsTheFixedAPI(t *testing.T) {
	record, err := os.ReadFile("testdata/fixed_api.txt")
	require.NoError(t, err)
	require.Regexp(t, `^(#.*\n)*\s*$`, recordedType.ReplaceAllString(string(record), ""), "every line of the record must be read")
	assert.Empty(t, breakingChanges(string(record), schema))
}

func TestBreakingChangesAreToldFromAdditions(t *testing.T) {
	const record = "Query OBJECT\n  find(by:By!,limit:Int=5):[Size!] me:ID\nBy INPUT_OBJECT name:String\nSize ENUM BIG SMALL\n"
	const source = `type Query { find(by: By!, limit: Int = 5): [Size!] me: ID } input By { name: String } enum Size { BIG SMALL }`
	for _, c := range [][3]string{
		{"me: ID", "me(as: ID, times: Int! = 1): ID you: ID!", ""},
		{"name: String", "name: String age: Int", ""},
		{"BIG", "HUGE BIG", ""},
		{"me: ID", "", "Query no longer has me:ID"},
		{"[Size!]", "[Size]", "Query no longer has find:[Size!]"},
		{", limit: Int = 5", "", "Query.find no longer has limit:Int=5"},
		{"= 5", "= 6", "Query.find no longer has limit:Int=5"},
		{"me: ID", "me(as: ID!): ID", "Query.me now demands as:ID!"},
		{"name: String", "name: String age: Int!", "By now demands age:Int!"},
		{"BIG ", "", "Size no longer has BIG"},
		{"enum Size { BIG SMALL }", "scalar Size", "there is no ENUM Size"},
	} {
		changed := gqlparser.MustLoadSchema(&ast.Source{Input: strings.Replace(source, c[0], c[1], 1)})
		assert.Equal(t, c[2], strings.Join(breakingChanges(record, changed), "; "))
	}
}
