package slack

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"rouse/internal/core"
)

// callTimeout bounds a call that no acknowledgement waits for.
const callTimeout = 10 * time.Second

// bot is a connector's app with its client.
type bot struct {
	connector core.ID
	core.SlackApp
	api *slackapi.Client
}

func (s *Source) botOf(connector core.ID, app core.SlackApp) bot {
	return bot{connector, app, slackapi.New(string(app.BotToken), slackapi.OptionAppLevelToken(string(app.AppToken)),
		slackapi.OptionAPIURL(cmp.Or(app.APIURL, slackapi.APIURL)), slackapi.OptionHTTPClient(s.Client))}
}

// scrub takes the tokens out of a text.
func (b bot) scrub(text string) string {
	for _, token := range []core.Secret{b.BotToken, b.AppToken} {
		if token != "" {
			text = strings.ReplaceAll(text, string(token), core.Redacted)
		}
	}
	return text
}

// remedies say what to do about Slack's errors.
var remedies = map[string]string{
	"not_in_channel":    "invite the bot to the channel with /invite",
	"channel_not_found": "check the channel, and invite the bot if it is private",
	"invalid_auth":      "copy the token again from the Slack app's settings",
	"token_revoked":     "install the app again, and save its new token",
	"account_inactive":  "install the app again, and save its new token",
}

// explain gives the cause of a failed call, safe to store and show.
func (b bot) explain(err error) string {
	// The URL of a socket holds a ticket.
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	text := err.Error()
	switch answer, answered := errors.AsType[slackapi.SlackErrorResponse](err); {
	case errors.Is(err, context.DeadlineExceeded):
		text = "Slack did not answer in time"
	case answer.Needed != "":
		text = "Slack answered " + text + " (it needs " + answer.Needed + ")"
	case remedies[text] != "":
		text = "Slack answered " + text + " (" + remedies[text] + ")"
	case answered:
		text = "Slack answered " + text
	}
	return core.Headline(core.CleanText(b.scrub(text)), 300)
}

var passingErrors = []string{"ratelimited", "rate_limited", "service_unavailable", "internal_error", "fatal_error", "request_timeout"}

// lasting reports whether the same call would fail again.
func lasting(err error) bool {
	if answer, ok := errors.AsType[slackapi.SlackErrorResponse](err); ok {
		return !slices.Contains(passingErrors, answer.Err)
	}
	if status, ok := errors.AsType[slackapi.StatusCodeError](err); ok {
		return !status.Retryable()
	}
	_, refused := errors.AsType[*core.Error](err)
	return refused
}

// retryAfter gives the wait that a 429 asks for.
func retryAfter(err error) time.Duration {
	if limit, ok := errors.AsType[*slackapi.RateLimitedError](err); ok {
		return limit.RetryAfter
	}
	return 0
}
