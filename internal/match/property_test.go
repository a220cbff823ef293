package match

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

func randomText(r *rand.Rand, most int) string {
	var text strings.Builder
	for range r.IntN(most) + 1 {
		text.WriteString(pick(r, "a", "b", "0", "é", "😀", ".", "#", "@", "*", "?", "|", `"`, `\`, " ", "<", " and ", " or ", "]"))
	}
	return text.String()
}

func randomNumber(r *rand.Rand) string {
	return pick(r, "", "-") + pick(r, "0", "1", "10", "15", "9007199254740992", "9007199254740993") +
		pick(r, "", ".0", ".5", ".50", ".05", ".000000000000000000001") + pick(r, "", "", "e1", "E-1", "e+2", "e400")
}

func randomJSON(r *rand.Rand, depth int) any {
	switch choice := r.IntN(6); {
	case depth > 0 && choice < 2:
		object := map[string]any{}
		for range r.IntN(9) {
			object[randomText(r, 3)] = randomJSON(r, depth-1)
		}
		return object
	case depth > 0 && choice < 4:
		list := []any{}
		for range r.IntN(9) {
			list = append(list, randomJSON(r, depth-1))
		}
		return list
	case choice%2 == 0:
		return randomText(r, 1<<r.IntN(8))
	default:
		return json.RawMessage(pick(r, randomNumber(r), "true", "null"))
	}
}

func randomBody(t *testing.T, r *rand.Rand) (tree any, body string) {
	t.Helper()
	tree = map[string]any{"x": randomJSON(r, 3), "y": randomJSON(r, 3)}
	text, err := json.MarshalIndent(tree, "", pick(r, "", " "))
	require.NoError(t, err)
	return tree, string(text)
}

func quoted(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

func TestNumbersCompareLikeRationals(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		a, b := randomNumber(r), randomNumber(r)
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		order := x.Cmp(y)
		in := event(fmt.Sprintf(`{"n":%s,"list":[%[1]s]}`, pick(r, a, `"`+a+`"`)))
		for rule, want := range map[string]bool{
			"n =": order == 0, "n !=": order != 0, "n <": order < 0, "n <=": order <= 0, "n >": order > 0, "n >=": order >= 0,
			"list contains": order == 0,
		} {
			ok, _ := mustFilter(t, rule+" "+b).Match(in)
			require.Equal(t, want, ok, "%s %s on %s", rule, b, in.Body)
		}
	}
}

func TestEveryLeafCanBeNamedAndMatched(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 100 {
		tree, body := randomBody(t, r)
		in := event(body)
		var visit func(path string, node any)
		visit = func(path string, node any) {
			switch node := node.(type) {
			case map[string]any:
				for key, child := range node {
					visit(path+"."+quoted(key), child)
				}
			case []any:
				for i, child := range node {
					visit(fmt.Sprintf("%s.%d", path, i), child)
				}
			default:
				want := fmt.Sprintf("%s", node)
				ok, reason := mustFilter(t, path+" = "+quoted(want)+" and "+path+".z not exists").Match(in)
				require.True(t, ok, reason)
				require.Equal(t, want, render(t, "{"+path+"}", in, 0))
			}
		}
		visit("body", tree)
	}
}

func TestShortenedJSONIsValidAndFits(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 500 {
		_, body := randomBody(t, r)
		in := event(body)
		for range 5 {
			limit := minRoom + r.IntN(len(body))
			text := render(t, "{body}", in, limit)
			require.LessOrEqual(t, len(text), limit)
			require.True(t, json.Valid([]byte(text)), text)
			assertStorable(t, text)
			if !strings.Contains(text, "left out]") {
				var compact [2]bytes.Buffer
				require.NoError(t, errors.Join(json.Compact(&compact[0], []byte(body)), json.Compact(&compact[1], []byte(text))))
				require.Equal(t, compact[0].String(), compact[1].String())
			}
		}
	}
}

func FuzzFilter(f *testing.F) {
	for _, src := range []string{"a = 1", `body["a.b"] in [1, 'x'] and tags contains 7`, "job.name matches ^l\nitem ≥ 1e9\nz not exists"} {
		f.Add(src, pipeline, uint8(Webhook))
	}
	f.Fuzz(func(t *testing.T, src, body string, scope uint8) {
		filter, err := ParseFilter(src, Scope(scope%3))
		if err != nil {
			assertStorable(t, err.Error())
			return
		}
		in := &Input{Body: body, JSON: json.Valid([]byte(body))}
		ok, reason := filter.Match(in)
		assert.Equal(t, ok, reason == "")
		assertStorable(t, reason)
		_, again := filter.Match(in)
		assert.Equal(t, reason, again)
	})
}

func FuzzTemplate(f *testing.F) {
	for _, src := range []string{"{body}", `{{a}} {"x":{body.job}} {body."a.b"?}`, "{ Message } {payload}"} {
		f.Add(src, pipeline, uint8(200))
	}
	f.Fuzz(func(t *testing.T, src, body string, extra uint8) {
		limit := minRoom + int(extra)
		in := &Input{Body: body, JSON: json.Valid([]byte(body))}
		whole := render(t, "{body}", in, limit)
		assert.LessOrEqual(t, len(whole), limit)
		assert.True(t, !in.JSON || json.Valid([]byte(whole)), whole)

		tmpl, err := ParseTemplate(src, Webhook)
		text := ""
		if err == nil {
			text, err = tmpl.Render(in, limit)
		}
		assert.LessOrEqual(t, len(text), limit)
		assertStorable(t, fmt.Sprint(text, err))
	})
}
