package core

import "cmp"

// Attachment is a stored image. One with no step came with its run's prompt.
type Attachment struct {
	ID     ID
	RunID  ID
	StepID ID
	Size   int
	Image
}

// Message is one turn of a session. It is derived from runs and steps.
type Message struct {
	ID          string
	RunID       ID
	CreatedAt   Time
	Attachments []*Attachment
	Turn
}

// Turn gives what a step adds to the conversation, if anything.
func (s *Step) Turn() (Turn, bool) {
	switch s.Kind {
	case StepAnswered:
		return Turn{Role: FromAssistant, Text: s.Data.Text, Calls: s.Data.Calls, Native: s.Data.Native}, true
	case StepToolAnswered, StepToolFailed:
		return Turn{Role: FromTool, Text: s.Data.Text, Images: s.Images, CallID: s.Data.CallID, Failed: s.Kind == StepToolFailed}, true
	default:
		return Turn{}, false
	}
}

// Conversation gives the messages of a session's runs, oldest first.
func Conversation(session *Session, runs []*Run, steps map[ID][]*Step, attachments map[ID][]*Attachment) []*Message {
	var messages []*Message
	for _, run := range runs {
		byStep := map[ID][]*Attachment{}
		for _, attachment := range attachments[run.ID] {
			byStep[attachment.StepID] = append(byStep[attachment.StepID], attachment)
		}
		add := func(step ID, at Time, turn Turn) {
			messages = append(messages, &Message{run.ID.String() + "-" + step.String(), run.ID, at, byStep[step], turn})
		}
		add(0, run.CreatedAt, Turn{Role: FromUser, Text: cmp.Or(run.Prompt, session.Prompt)})
		for _, step := range steps[run.ID] {
			if turn, ok := step.Turn(); ok {
				add(step.ID, step.CreatedAt, turn)
			}
		}
	}
	return messages
}
