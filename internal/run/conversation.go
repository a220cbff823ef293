package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"rouse/internal/core"
	"rouse/internal/store"
)

const (
	// Only a session's newest images go to the model, within what the vendors take in one request.
	maxImages     = 20
	maxImageBytes = 20 << 20
	// imageWeight is about as much text as an image takes of a model's context.
	imageWeight = 6000
	minRoom     = 1000
)

// conversation is a session as the model is to see it.
type conversation struct {
	turns []core.Turn
	// task is the index of this run's prompt, which is never left out.
	task int
	// room is how many bytes the model is known to take, or 0.
	room int
	// loss is what the last request left out.
	loss string
}

func (c *conversation) add(step *core.Step) {
	if turn, ok := step.Turn(); ok {
		c.turns = append(c.turns, turn)
	}
}

// recall loads the session up to where this run stands.
func (w *worker) recall(ctx context.Context, model string) (*conversation, error) {
	if w.fresh {
		return &conversation{turns: []core.Turn{{Role: core.FromUser, Text: w.session.Prompt}}}, nil
	}
	return read(ctx, w, func(r store.Reader) (*conversation, error) {
		bySession, err := r.RunsOf([]core.ID{w.session.ID})
		if err != nil {
			return nil, err
		}
		runs := slices.DeleteFunc(bySession[w.session.ID], func(run *core.Run) bool {
			// What was dropped before it started must not reach the model after all.
			return run.ID > w.id || run.ID < w.id && run.StartedAt == 0
		})
		ids := make([]core.ID, len(runs))
		for i, run := range runs {
			ids[i] = run.ID
		}
		steps, err := r.StepsOf(ids)
		if err != nil {
			return nil, err
		}
		attachments, err := r.AttachmentsOf(ids)
		if err != nil {
			return nil, err
		}
		messages := core.Conversation(w.session, runs, steps, attachments)
		if err := loadImages(r, messages); err != nil {
			return nil, err
		}
		w.steps = steps[w.id]
		c := assemble(messages)
		for _, id := range ids {
			for _, step := range steps[id] {
				if step.Kind == core.StepTrimmed && step.Model == model {
					c.room = step.Data.Room
				}
			}
		}
		return c, nil
	})
}

func loadImages(r store.Reader, messages []*core.Message) error {
	count, bytes := 0, 0
	for _, message := range slices.Backward(messages) {
		for _, listed := range message.Attachments {
			if count, bytes = count+1, bytes+listed.Size; count > maxImages || bytes > maxImageBytes {
				message.Text += "\n[An older image is left out here.]"
				continue
			}
			stored, err := store.Get[core.Attachment](r, listed.ID)
			if err != nil {
				return err
			}
			message.Images = append(message.Images, stored.Image)
		}
	}
	return nil
}

// assemble gives a result to each call that an earlier run left without one: the vendors refuse it otherwise.
func assemble(messages []*core.Message) *conversation {
	c := &conversation{}
	var open []core.ToolCall
	for _, message := range messages {
		switch message.Role {
		case core.FromUser:
			for _, call := range open {
				c.turns = append(c.turns, core.Turn{Role: core.FromTool, CallID: call.ID, Failed: true,
					Text: "The run ended before this call had a result. Whether it took effect is unknown."})
			}
			open, c.task = nil, len(c.turns)
		case core.FromAssistant:
			open = slices.Clone(message.Calls)
		case core.FromTool:
			open = slices.DeleteFunc(open, func(call core.ToolCall) bool { return call.ID == message.CallID })
		}
		c.turns = append(c.turns, message.Turn)
	}
	return c
}

func weigh(turns ...core.Turn) (bytes int) {
	for _, turn := range turns {
		bytes += len(turn.Text) + len(turn.Native) + imageWeight*len(turn.Images)
		for _, call := range turn.Calls {
			bytes += len(call.Arguments)
		}
	}
	return bytes
}

// shrink notes that the model did not take what was sent, and reports whether less is worth trying.
func (c *conversation) shrink(sent []core.Turn) bool {
	if c.room == 0 {
		c.room = weigh(sent...)
	}
	// The new room is recorded even if the loss reads the same.
	c.room, c.loss = min(c.room, weigh(sent...))*6/10, ""
	return c.room >= minRoom
}

// fit gives the turns that there is room for, and says what it left out. The oldest go first, a
// call together with its results. The task and the newest exchange stay, shortened if need be.
func (c *conversation) fit() (turns []core.Turn, loss string) {
	size := weigh(c.turns...)
	if c.room == 0 || size <= c.room {
		return c.turns, ""
	}
	newest := len(c.turns) - 1
	for c.turns[newest].Role == core.FromTool {
		newest--
	}
	from := 0
	for ; from < newest; from++ {
		turn := c.turns[from]
		if size <= c.room && (turn.Role == core.FromUser || turn.Role == core.FromAssistant && from > c.task) {
			break
		}
		if from != c.task {
			size -= weigh(turn)
		}
	}
	if from > c.task {
		turns = append(turns, c.turns[c.task])
	}
	turns = append(turns, c.turns[from:]...)
	var losses []string
	if dropped := len(c.turns) - len(turns); dropped > 0 {
		losses = append(losses, fmt.Sprintf("%d of the oldest messages were left out", dropped))
	}
	if size > c.room {
		share := c.room / len(turns)
		for i := range turns {
			turn := &turns[i]
			if imageWeight*len(turn.Images) > share {
				turn.Images, turn.Text = nil, turn.Text+"\n[Images are left out here.]"
			}
			turn.Text = abridge(turn.Text, share-imageWeight*len(turn.Images))
		}
		losses = append(losses, "long messages were shortened")
	}
	return turns, strings.Join(losses, ", and ")
}

// abridge keeps the start and the end of a text that is longer than limit bytes: logs have their errors last.
func abridge(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := strings.ToValidUTF8(text[:limit/2], ""), strings.ToValidUTF8(text[len(text)-limit/2:], "")
	return fmt.Sprintf("%s\n[… %d bytes are left out here …]\n%s", head, len(text)-len(head)-len(tail), tail)
}
