package slack

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"rouse/internal/core"
	"rouse/internal/dispatch"
	"rouse/internal/inflow"
	"rouse/internal/source/webhook/sender"
	"rouse/internal/store"
)

// fetchTime is how much of Slack's three seconds may go on asking it about a mention.
const fetchTime = 2 * time.Second

// arrival is an event of Slack's that is not stored yet.
type arrival struct {
	connector core.ID
	payload   []byte
	// event is the payload's inner event, and kind its type.
	event               gjson.Result
	kind                string
	channel, ts, thread string
	deadline            time.Time
	turn                turn
}

// arrive takes an event's place among those of its thread. The caller must admit it.
func (s *Source) arrive(connector core.ID, payload []byte) *arrival {
	a := &arrival{connector: connector, payload: payload, event: gjson.GetBytes(payload, "event"), deadline: time.Now().Add(fetchTime)}
	a.kind = cmp.Or(a.event.Get("type").Str, gjson.GetBytes(payload, "type").Str)
	a.channel, a.ts = a.event.Get("channel").Str, a.event.Get("ts").Str
	a.thread = cmp.Or(a.event.Get("thread_ts").Str, a.ts)
	a.turn = s.turns.take(core.Place{ConnectorID: connector, Channel: a.channel, Thread: a.thread})
	return a
}

// Receive stores a verified request of the Events API.
func (s *Source) Receive(ctx context.Context, connector core.ID, body []byte) (core.ID, error) {
	return s.admit(ctx, s.arrive(connector, body))
}

// admit stores an event with all that follows from it. After an error it must not be acknowledged.
func (s *Source) admit(ctx context.Context, a *arrival) (core.ID, error) {
	defer a.turn.end()
	d, err := s.door(s.Store.Read(ctx), a.connector)
	if err != nil {
		return 0, err
	}
	in := &dispatch.Intake{Event: core.Event{Source: core.SourceMention, ConnectorID: d.ID}}
	delivery, err := d.sender.Read(&sender.Request{Header: http.Header{"Content-Type": {"application/json"}}, Body: a.payload})
	if err != nil {
		return s.ignore(ctx, in, "it is no event of Slack's: "+err.Error())
	}
	in.Event.DeliveryID = delivery.ID
	if a.kind == "app_rate_limited" {
		s.note(ctx, s.botOf(d.ID, d.Slack), "Slack is dropping events: the app is past its limit of 30,000 an hour", nil)
	}
	if reason := a.whyIgnored(d.Slack.BotUserID); reason != "" {
		return s.ignore(ctx, in, reason)
	}
	m := s.gather(ctx, d, a, delivery.Body)
	in.Body, in.Event.Channel, in.Event.Thread = m.body, a.channel, a.thread
	if err := a.turn.wait(ctx); err != nil {
		return 0, err
	}
	err = s.Dispatcher.Submit(ctx, in, func(r store.Reader) ([]dispatch.Candidate, error) {
		d, err := s.door(r, a.connector)
		if err != nil {
			return nil, err
		}
		return d.candidates(m), nil
	})
	if err == nil && m.nameErr != nil && !lasting(m.nameErr) && d.needsNames() {
		// Routes that took the mention will find the repeat a duplicate.
		err = inflow.Refuse(http.StatusServiceUnavailable, "a route needs the channel's name, which could not be fetched; send the event again")
	}
	return in.Event.ID, err
}

// ignore records an event without its body, which may be talk that was never meant for the bot.
func (s *Source) ignore(ctx context.Context, in *dispatch.Intake, reason string) (core.ID, error) {
	err := s.Dispatcher.Submit(ctx, in, func(store.Reader) ([]dispatch.Candidate, error) {
		return []dispatch.Candidate{dispatch.Decided(nil, core.Filtered, "ignored: "+reason)}, nil
	})
	return in.Event.ID, err
}

var (
	idShape     = regexp.MustCompile(`^[\w.-]{1,64}$`)
	userMention = regexp.MustCompile(`<@(\w+)(?:\|[^>]*)?>[,:]?[ \x{a0}]*`)
	unescaper   = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
)

// whyIgnored gives "" for a person's mention of the bot, whether it comes as app_mention or as a message.
func (a *arrival) whyIgnored(botUser string) string {
	subtype := a.event.Get("subtype").Str
	_, mentioned := withoutMention(a.event.Get("text").Str, botUser)
	switch {
	case a.kind != "app_mention" && a.kind != "message":
		return fmt.Sprintf("an event of the type %q wakes no agent", core.Clip(a.kind, 80))
	case a.event.Get("bot_id").Str != "" || subtype == "bot_message" || a.event.Get("user").Str == botUser:
		return "a bot wrote it"
	case a.kind == "message" && subtype != "" && subtype != "file_share" && subtype != "thread_broadcast":
		return fmt.Sprintf("a message of the subtype %q wakes no agent", core.Clip(subtype, 80))
	case a.kind == "message" && !mentioned:
		return "the message does not mention the bot"
	case !idShape.MatchString(a.channel) || !idShape.MatchString(a.ts) || !idShape.MatchString(a.thread):
		return "the mention has no usable channel or ts"
	default:
		return ""
	}
}

// withoutMention gives a message as its writer typed it, less the mentions of one user.
func withoutMention(text, user string) (rest string, mentioned bool) {
	rest = userMention.ReplaceAllStringFunc(text, func(mention string) string {
		if userMention.FindStringSubmatch(mention)[1] != user {
			return mention
		}
		mentioned = true
		return ""
	})
	return strings.TrimSpace(unescaper.Replace(rest)), mentioned
}
