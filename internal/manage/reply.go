package manage

import (
	"context"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"rouse/internal/core"
	"rouse/internal/source/webhook/sender"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

// ReplyTarget is where a trigger sends answers. Secret is set only when it is new.
type ReplyTarget struct {
	NodeID      core.ID
	URL, Secret string
	ConnectorID core.ID
	Channel     string
}

// signingSecret takes the given Standard Webhooks secret, or makes one.
func (f *form) signingSecret(dst *core.Secret, given *string) {
	*dst = sender.NewSecret(core.SchemeStandardWebhooks)
	f.secret("secret", dst, given)
	if _, err := standardwebhooks.NewWebhook(string(*dst)); err != nil || len(strings.TrimPrefix(string(*dst), "whsec_")) < 32 {
		f.refuse("secret", "must be whsec_ and the base64 of at least 24 bytes; leave it out to have one made")
	}
}

// SetTriggerReply has a trigger's answers sent to a URL or a Slack channel, or with neither, nowhere.
// A new URL gets a new secret unless one is given.
func (s *Service) SetTriggerReply(ctx context.Context, nodeID string, url, secret, connectorID, channel *string) (*ReplyTarget, error) {
	return write(ctx, s, core.Admin, func(tx *store.Tx) (*ReplyTarget, error) {
		t, err := requireTrigger(tx.Reader, nodeID)
		if err != nil {
			return nil, err
		}
		// A secret alone replaces the secret, and leaves the URL.
		url := url
		if secret != nil && url == nil {
			if url = new(t.ReplyURL); *url == "" {
				return nil, core.Invalid("url", "is missing, and secret signs only what is sent to a URL")
			}
		}
		target, err := setReply(tx.Reader, t, url, secret, connectorID, channel)
		if err != nil {
			return nil, err
		}
		return target, tx.Save(t)
	})
}

func setReply(r store.Reader, t *core.Trigger, url, secret, connectorID, channel *string) (*ReplyTarget, error) {
	var f form
	before := t.ReplyURL
	f.address("url", &t.ReplyURL, new(valueOf(url)))
	if err := setReplyChannel(r, t, valueOf(connectorID), valueOf(channel)); err != nil {
		return nil, err
	}
	target := &ReplyTarget{NodeID: t.ID, URL: t.ReplyURL, ConnectorID: t.ReplyConnectorID, Channel: t.ReplyChannel}
	if t.ReplyURL == "" {
		t.ReplySecret = ""
	} else if t.ReplyURL != before || secret != nil {
		f.signingSecret(&t.ReplySecret, secret)
		target.Secret = string(t.ReplySecret)
	}
	return target, f.err
}

func setReplyChannel(r store.Reader, t *core.Trigger, connectorID, channel string) error {
	t.ReplyConnectorID, t.ReplyChannel = 0, ""
	switch {
	case t.Type == trigger.SlackMention:
		return core.Invalid("node_id", "trigger %s is a Slack route, which always answers in the mention's thread", t.ID)
	case strings.TrimSpace(connectorID+channel) == "":
		return nil
	case t.ReplyURL != "":
		return core.Invalid("url", "a trigger replies to a URL or to a channel; give only one of them")
	case connectorID == "":
		return core.Invalid("connector_id", "is missing; name the SLACK connector that posts to the channel")
	}
	connector, err := slackConnector(r, connectorID)
	if err != nil {
		return err
	}
	t.ReplyConnectorID = connector.ID
	t.ReplyChannel, err = trigger.ParseChannel("channel", channel)
	return err
}

// Replies gives a page of replies, newest first.
func (s *Service) Replies(ctx context.Context, agentID *string, state *core.ReplyState, limit *int, cursor *string) (*store.Page[core.Reply], error) {
	w, err := window(limit, cursor)
	if err != nil {
		return nil, err
	}
	r := s.Read(ctx)
	agent, err := optionalID[core.Agent](r, "agent_id", "agent", agentID)
	if err != nil {
		return nil, err
	}
	return r.Replies(agent, valueOf(state), w)
}

// ResendReply sends a reply again now, without running its agent.
func (s *Service) ResendReply(ctx context.Context, id string) (*core.Reply, error) {
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*core.Reply, error) {
		reply, err := require[core.Reply](tx.Reader, "id", "reply", id)
		if err != nil {
			return nil, err
		}
		if reply.State == core.ReplySkipped {
			return nil, core.Invalid("id", "reply %s has nothing to send: %s", reply.ID, reply.Reason)
		}
		return reply, s.opts.Deliverer.Resend(tx, reply)
	})
}
