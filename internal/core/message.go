package core

import "cmp"

// Message is one turn of a session, as people read it. It is derived from runs and steps.
type Message struct {
	ID        string
	RunID     ID
	CreatedAt Time
	Turn
}

// Conversation gives the messages of a session's runs, oldest first.
func Conversation(session *Session, runs []*Run, steps map[ID][]*Step) []*Message {
	var messages []*Message
	for _, run := range runs {
		add := func(step ID, at Time, turn Turn) {
			messages = append(messages, &Message{run.ID.String() + "-" + step.String(), run.ID, at, turn})
		}
		add(0, run.CreatedAt, Turn{Role: FromUser, Text: cmp.Or(run.Prompt, session.Prompt)})
		for _, step := range steps[run.ID] {
			if step.Kind == StepAnswered {
				add(step.ID, step.CreatedAt, Turn{Role: FromAssistant, Text: step.Data.Text})
			}
		}
	}
	return messages
}
