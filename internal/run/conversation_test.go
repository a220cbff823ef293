package run

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
)

// randomSession has earlier runs that may have ended anywhere, and a last run that is about to ask its model.
func randomSession(random *rand.Rand) (messages []*core.Message) {
	add := func(turn core.Turn) {
		turn.Text = fmt.Sprintf("<%d>", len(messages)) + strings.Repeat("é", random.IntN(1<<random.IntN(14)))
		if turn.Role != core.FromAssistant {
			turn.Images = make([]core.Image, random.IntN(9)/7)
		}
		messages = append(messages, &core.Message{Turn: turn})
	}
	for earlier := random.IntN(5); earlier >= 0; earlier-- {
		add(core.Turn{Role: core.FromUser})
		stopped := false
		for steps := random.IntN(5); steps > 0 && !stopped; steps-- {
			calls := []core.ToolCall{{ID: "a"}, {ID: "b"}, {ID: "c"}}[:1+random.IntN(3)]
			add(core.Turn{Role: core.FromAssistant, Calls: calls})
			for _, call := range calls {
				if stopped = stopped || earlier > 0 && random.IntN(8) == 0; !stopped {
					add(core.Turn{Role: core.FromTool, CallID: call.ID})
				}
			}
		}
		if earlier > 0 && !stopped && random.IntN(4) > 0 {
			add(core.Turn{Role: core.FromAssistant})
		}
	}
	return messages
}

func TestFitAlwaysGivesAConversationThatTheVendorsTake(t *testing.T) {
	label := func(turn core.Turn) string { return strings.SplitAfter(turn.Text, ">")[0] }
	// An abridged turn says so, which takes a little room of its own.
	const remark = 80
	for seed := range uint64(500) {
		c := assemble(randomSession(rand.New(rand.NewPCG(seed, 0))))
		whole := weigh(c.turns...)
		for more := true; more; {
			turns, loss := c.fit()
			require.NoError(t, modeltest.CheckResults(turns), "seed %d", seed)
			require.Equal(t, core.FromUser, turns[0].Role, "seed %d", seed)
			var labels []string
			for _, turn := range turns {
				require.True(t, utf8.ValidString(turn.Text), "seed %d", seed)
				labels = append(labels, label(turn))
			}
			require.Contains(t, labels, label(c.turns[c.task]), "the task stays; seed %d", seed)
			require.Equal(t, label(c.turns[len(c.turns)-1]), labels[len(labels)-1], "the newest turn stays; seed %d", seed)
			require.Equal(t, c.room > 0, loss != "", "a loss is told; seed %d", seed)
			if c.room > 0 {
				require.LessOrEqual(t, weigh(turns...), c.room+remark*len(turns), "seed %d", seed)
			}
			require.Equal(t, whole, weigh(c.turns...), "the session itself is unchanged; seed %d", seed)
			more = c.shrink(turns)
		}
	}
}
