package manage

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"rouse/internal/core"
	"rouse/internal/store"
)

const maxCommands = 100

var argsMark = regexp.MustCompile(`(?i)\{ *args *\}`)

// A command's name ends at a space, so that /etc/hosts is no command.
var commandCall = regexp.MustCompile(`^/(\pL[\pL\pN_-]{0,39}):?(?:[\s\pZ]+|$)`)

func commandName(text string) string {
	return strings.ToLower(strings.TrimPrefix(strings.TrimSpace(text), "/"))
}

func findCommand(agent *core.Agent, name string) int {
	return slices.IndexFunc(agent.Commands, func(c *core.Command) bool { return c.Name == commandName(name) })
}

func unknownCommand(agent *core.Agent, field, name, advice string) error {
	var known []string
	for _, command := range agent.Commands {
		known = append(known, "/"+command.Name)
	}
	return core.Invalid(field, "%s has no command /%s; its commands are: %s%s",
		agent.Label(), core.Clip(commandName(name), 80), cmp.Or(strings.Join(known, ", "), "none"), advice)
}

// expandCommand gives the prompt that a chat message stands for.
func expandCommand(agent *core.Agent, text string) (string, error) {
	trimmed := strings.TrimSpace(text)
	call := commandCall.FindStringSubmatch(trimmed)
	if call == nil {
		return text, nil
	}
	at := findCommand(agent, call[1])
	if at < 0 {
		return "", unknownCommand(agent, "text", call[1], ". To send it as text, put it in quotes")
	}
	prompt, args := agent.Commands[at].Prompt, trimmed[len(call[0]):]
	if uses := len(argsMark.FindAllStringIndex(prompt, -1)); uses*len(args) > maxMessage {
		return "", core.Invalid("text", "would expand to more than %d bytes", maxMessage)
	} else if uses > 0 {
		return argsMark.ReplaceAllLiteralString(prompt, args), nil
	}
	return strings.TrimSpace(prompt + "\n\n" + args), nil
}

// SetAgentCommand stores a prompt that chat calls up as /name, in place of any of that name.
func (s *Service) SetAgentCommand(ctx context.Context, agentID, name, prompt string, description *string) (*core.Agent, error) {
	return s.editAgent(ctx, "agent_id", agentID, func(_ *store.Tx, agent *core.Agent) error {
		return setCommand(agent, name, prompt, description)
	})
}

func setCommand(agent *core.Agent, name, prompt string, description *string) error {
	command := &core.Command{Name: commandName(name)}
	var f form
	if call := commandCall.FindStringSubmatch("/" + command.Name); call == nil || call[1] != command.Name {
		f.refuse("name", "must be one word of up to 40 letters, digits, - and _, starting with a letter")
	}
	if f.text("prompt", &command.Prompt, &prompt, maxLongText); command.Prompt == "" {
		f.refuse("prompt", "must not be blank")
	}
	f.text("description", &command.Description, description, maxName)
	if at := findCommand(agent, name); at >= 0 {
		agent.Commands[at] = command
	} else if agent.Commands = append(agent.Commands, command); len(agent.Commands) > maxCommands {
		f.refuse("name", "%s has %d commands, which is the limit", agent.Label(), maxCommands)
	}
	return f.err
}

// RemoveAgentCommand removes a stored prompt.
func (s *Service) RemoveAgentCommand(ctx context.Context, agentID, name string) (*core.Agent, error) {
	return s.editAgent(ctx, "agent_id", agentID, func(_ *store.Tx, agent *core.Agent) error {
		at := findCommand(agent, name)
		if at < 0 {
			return unknownCommand(agent, "name", name, "")
		}
		agent.Commands = slices.Delete(agent.Commands, at, at+1)
		return nil
	})
}
