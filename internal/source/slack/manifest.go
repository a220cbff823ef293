package slack

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"rouse/internal/core"
)

var (
	// vitalScopes are those without which a bot cannot hear or answer.
	vitalScopes = []string{"app_mentions:read", "chat:write"}
	// scopes adds those for channel names, thread context and images.
	scopes = append(vitalScopes[:2:2], "channels:read", "groups:read", "channels:history", "groups:history", "files:read")

	notInBotName = regexp.MustCompile(`[^a-z0-9._-]+`)
)

const maxAppName = 35

// Manifest describes a Slack app, as JSON. Slack takes no event subscription that has neither Socket
// Mode nor a URL, so then there is none.
func Manifest(name string, socketMode bool, requestURL string) (string, error) {
	type object = map[string]any
	name = core.Clip(cmp.Or(name, "Rouse"), maxAppName)
	settings, events := object{"socket_mode_enabled": socketMode, "token_rotation_enabled": false}, object{"bot_events": []string{"app_mention"}}
	if !socketMode {
		events["request_url"] = requestURL
	}
	if socketMode || requestURL != "" {
		settings["event_subscriptions"] = events
	}
	botName := cmp.Or(strings.Trim(notInBotName.ReplaceAllString(strings.ToLower(name), "-"), "-"), "rouse")
	text, err := json.MarshalIndent(object{
		"display_information": object{"name": name, "description": "Mention it to wake an AI agent."},
		"features":            object{"bot_user": object{"display_name": botName, "always_online": true}},
		"oauth_config":        object{"scopes": object{"bot": scopes}},
		"settings":            settings,
	}, "", "  ")
	return string(text), err
}
