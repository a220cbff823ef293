package slack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	slackapi "github.com/slack-go/slack"
	"github.com/tidwall/gjson"

	"rouse/internal/core"
	"rouse/internal/trigger"
)

const (
	// nameLife is how soon a channel's new name is noticed.
	nameLife = 10 * time.Minute
	// The context of a thread is its first message and the newest of the rest.
	maxContextMessages = 50
	maxContextMessage  = 4000
)

// mention is an arrival with what Slack has said about it.
type mention struct {
	*arrival
	body, text, user string
	channelName      string
	nameErr          error
	threadContext    string
	images           []core.Image
	// leftOut tells the model of attachments that it does not get, and gaps tell a person of all that is missing.
	leftOut, gaps []string
}

// gather fetches what the routes that hear a mention need, until its deadline. Body is safe to store but for the tokens.
func (s *Source) gather(ctx context.Context, d *door, a *arrival, body string) *mention {
	ctx, cancel := context.WithDeadline(ctx, a.deadline)
	defer cancel()
	b := s.botOf(d.ID, d.Slack)
	m := &mention{arrival: a, body: b.scrub(body)}
	m.user = gjson.Get(m.body, "event.user").Str
	m.text, _ = withoutMention(gjson.Get(m.body, "event.text").Str, b.BotUserID)
	if d.needsNames() || slices.ContainsFunc(d.routes, uses("channel_name")) {
		if m.channelName, m.nameErr = s.names.get(ctx, b, a.channel, s.Clock.Now()); m.nameErr != nil {
			m.gaps = append(m.gaps, "the channel's name could not be fetched: "+b.explain(m.nameErr))
		}
	}
	routes := d.hearing(m)
	if len(routes) == 0 {
		return m
	}
	var reading sync.WaitGroup
	var threadErr error
	if a.thread != a.ts && slices.ContainsFunc(routes, uses("thread_context")) {
		reading.Go(func() { m.threadContext, threadErr = b.readThread(ctx, a) })
	}
	s.attach(ctx, b, m)
	if reading.Wait(); threadErr != nil {
		gap := "the thread's earlier messages could not be fetched: " + b.explain(threadErr)
		m.threadContext, m.gaps = "["+gap+"]", append(m.gaps, gap)
	}
	return m
}

// uses finds routes that may read a variable. A wrong yes only costs a call.
func uses(variable string) func(*trigger.Compiled) bool {
	return func(t *trigger.Compiled) bool {
		for _, value := range t.Fields {
			if strings.Contains(strings.ToLower(value), variable) {
				return true
			}
		}
		return false
	}
}

// channelNames remembers names by connector and channel id.
type channelNames struct{ known sync.Map }

type channelName struct {
	text    string
	fetched time.Time
}

// get prefers an old name to none.
func (n *channelNames) get(ctx context.Context, b bot, channel string, now time.Time) (string, error) {
	key := core.Place{ConnectorID: b.connector, Channel: channel}
	stored, _ := n.known.Load(key)
	name, known := stored.(channelName)
	if known && now.Sub(name.fetched) < nameLife {
		return name.text, nil
	}
	// Half the time is kept for the thread and the images.
	ctx, cancel := context.WithTimeout(ctx, fetchTime/2)
	defer cancel()
	info, err := b.api.GetConversationInfoContext(ctx, &slackapi.GetConversationInfoInput{ChannelID: channel})
	if err == nil {
		name = channelName{core.CleanText(info.Name), now}
		n.known.Store(key, name)
	} else if !known {
		return "", err
	}
	return name.text, nil
}

// readThread gives the messages before a mention, oldest first, each after its writer's id.
func (b bot) readThread(ctx context.Context, a *arrival) (string, error) {
	var lines []string
	page := &slackapi.GetConversationRepliesParameters{ChannelID: a.channel, Timestamp: a.thread, Latest: a.ts, Limit: 200}
	for {
		messages, more, cursor, err := b.api.GetConversationRepliesContext(ctx, page)
		if err != nil {
			return "", err
		}
		for _, message := range messages {
			// Every page starts with the thread's first message.
			if message.Timestamp == a.ts || message.Timestamp == a.thread && len(lines) > 0 {
				continue
			}
			writer := cmp.Or(message.User, message.Username, message.BotID)
			if writer == b.BotUserID {
				writer = "you"
			}
			text, _ := withoutMention(b.scrub(message.Text), b.BotUserID)
			lines = append(lines, writer+": "+core.Clip(text, maxContextMessage))
		}
		if page.Cursor = cursor; !more || cursor == "" {
			break
		}
	}
	if extra := len(lines) - maxContextMessages; extra > 0 {
		lines = slices.Replace(lines, 1, 1+extra, fmt.Sprintf("[%d messages left out]", extra))
	}
	return strings.Join(lines, "\n"), nil
}
