package trigger

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"rouse/internal/core"
	"rouse/internal/match"
)

const (
	// SlackMention is the type of a route on a SLACK connector.
	SlackMention = "slack-mention-ref"
	// AnyChannel as a route's channel stands for every channel that the bot is in.
	AnyChannel = "*"

	defaultMentionPrompt = "{message}"
)

// Slack is not in the catalog, since a person must first set up credentials for it.
var Slack = &Type{SlackMention, "When mentioned in Slack", "Wakes the agent for each mention of a Slack bot that passes the filter, and answers in the thread.", append([]*Field{
	{"connector_id", "The id of a SLACK connector.", false, nil},
	{"channel", "A channel's id or name, or * for every channel that the bot is in.", false, []string{"connector_id"}},
	{"filter", "Rules that must all hold, such as \"message contains deploy\". Default: every mention passes.", true, nil},
	{"prompt", "Text: a template for the prompt. Default: {message}.", true, nil},
	{"continue_threads", "true (the default): mentions in one thread share a session. false: each opens its own.", true, nil},
}, screenFields...)}

// ErrSlackRoute is what monday.com's mutations say of a Slack route.
func ErrSlackRoute(field string) error {
	return core.Invalid(field, "a Slack trigger hangs on a SLACK connector, which a person sets up; use create_route, update_route and delete_route")
}

var (
	// Slack copies a channel as <#C0123|name>, or as a link.
	copiedChannel = regexp.MustCompile(`^(?:<#|https://[\w.-]+/(?:archives|client/\w+)/)([A-Z0-9]+)(?:[|>/?].*)?$`)
	channelShape  = regexp.MustCompile(`^[\pL\pM\pN_.-]+$`)
)

// ParseChannel gives the id or bare name of one channel.
func ParseChannel(field, text string) (string, error) {
	channel := strings.TrimSpace(text)
	if parts := copiedChannel.FindStringSubmatch(channel); parts != nil {
		return parts[1], nil
	}
	if channel = strings.TrimSpace(strings.TrimPrefix(channel, "#")); !channelShape.MatchString(channel) || utf8.RuneCountInString(channel) > 80 {
		return "", core.Invalid(field, "must be one channel's id or name, such as C0123ABCD or #ops; got %q", core.Clip(text, 80))
	}
	return channel, nil
}

func (c *Compiled) readMention() (err error) {
	if c.Channel = c.Fields["channel"]; c.Channel != AnyChannel {
		if c.Channel, err = ParseChannel("channel", c.Channel); err != nil {
			return err
		}
	}
	c.ContinueThreads = true
	if text := c.Fields["continue_threads"]; text != "" {
		if c.ContinueThreads, err = strconv.ParseBool(text); err != nil {
			return core.Invalid("continue_threads", "must be true or false, not %q", core.Clip(text, 40))
		}
	}
	if c.filter, err = match.ParseFilter(c.Fields["filter"], match.Slack); err != nil {
		return core.Invalid("filter", "%v", err)
	}
	return nil
}

// Hears reports whether a Slack route listens in the channel with this id and name.
func (c *Compiled) Hears(id, name string) bool {
	return c.Channel == AnyChannel || strings.EqualFold(c.Channel, id) || strings.EqualFold(c.Channel, name)
}
