package slack

import (
	"context"
	"fmt"

	slackapi "github.com/slack-go/slack"

	"rouse/internal/core"
	"rouse/internal/deliver"
	"rouse/internal/source/slack/mrkdwn"
)

// Messages implements deliver.Chat.
func (*Source) Messages(markdown string) []string { return mrkdwn.Messages(markdown) }

// Post implements deliver.Chat.
func (s *Source) Post(ctx context.Context, to core.Place, message string) error {
	d, err := s.doors.Get(s.Store.Read(ctx), to.ConnectorID)
	if err != nil {
		return err
	}
	if d == nil {
		return &deliver.Failure{Reason: fmt.Sprintf("there is no SLACK connector %s any more", to.ConnectorID), Final: true}
	}
	b := s.botOf(d.ID, d.Slack)
	options := []slackapi.MsgOption{slackapi.MsgOptionText(message, false), slackapi.MsgOptionDisableLinkUnfurl(), slackapi.MsgOptionDisableMediaUnfurl()}
	if to.Thread != "" {
		options = append(options, slackapi.MsgOptionTS(to.Thread))
	}
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if _, _, err = b.api.PostMessageContext(call, to.Channel, options...); err == nil {
		return nil
	}
	reason := fmt.Sprintf("cannot post to %s: %s", to.Channel, b.explain(err))
	s.note(ctx, b, reason, nil)
	return &deliver.Failure{Reason: reason, Final: lasting(err), RetryAfter: retryAfter(err)}
}
