package mrkdwn

import (
	"strings"
	"unicode/utf8"
)

// MaxMessage is the length that Slack advises, in characters.
const MaxMessage = 4000

// room is what is left of a message when it must open and close a code block.
const room = MaxMessage - 2*len(fence+"\n")

func isFence(line string) bool { return strings.Count(line, fence)%2 == 1 }

// split cuts text into messages. A code block that is cut is closed, and opened again in the next.
func split(text string) (messages []string) {
	for inCode := false; strings.TrimSpace(text) != ""; {
		at := cut(text)
		message := strings.Trim(text[:at], "\n")
		text = text[at:]
		if inCode {
			message = fence + "\n" + message
		}
		if inCode = isFence(message); inCode && text != "" {
			message += "\n" + fence
		}
		// A cut next to a fence leaves an empty block.
		const empty = fence + "\n" + fence
		if message = strings.Trim(strings.TrimSuffix(strings.TrimPrefix(message, empty), empty), "\n"); strings.TrimSpace(message) != "" {
			messages = append(messages, message)
		}
	}
	return messages
}

// cut gives where the first message ends: after a paragraph, line or word if one ends in its second
// half, and never inside a link or an escape.
func cut(text string) int {
	end := 0
	for count := 0; count < room && end < len(text); count++ {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	if end == len(text) {
		return end
	}
	for _, gap := range []string{"\n\n", "\n", " "} {
		if at := strings.LastIndex(text[:end], gap); at > end/2 {
			end = at + len(gap)
			break
		}
	}
	for _, pair := range []string{"<>", "&;"} {
		if open := strings.LastIndexByte(text[:end], pair[0]); open > strings.LastIndexByte(text[:end], pair[1]) {
			end = open
		}
	}
	return end
}
