package server

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// greeting is what a start prints: the addresses, a new admin token, and the demo's first steps.
func (s *Server) greeting(ctx context.Context) (string, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "Rouse is listening on %s\n  API         %[1]s/graphql (and /v2)\n  Playground  %[1]s/playground\n  MCP         %[1]s/mcp\n", s.URL)
	if !s.config.Demo {
		token, err := s.service.FirstAdminToken(ctx)
		if token != nil {
			fmt.Fprintf(&text, "\nAdmin token: %s\nIt is shown only now. `rouse reset-admin-token` replaces a lost one.\n", token.Token)
		}
		return text.String(), err
	}

	// A token from the environment is the operator's secret, and stays out of the output.
	var token string
	if s.config.AdminToken == "" {
		demoToken, err := s.service.DemoToken(ctx)
		if err != nil {
			return "", err
		}
		token = demoToken.Token
		fmt.Fprintf(&text, "\nAdmin token: %s\n", token)
	}
	door, err := s.service.Demo(ctx)
	if door != nil {
		fmt.Fprintf(&text, `
Wake the CI doctor with a failed GitLab job:
  curl -s %s -H 'X-Gitlab-Token: %s' -H 'Content-Type: application/json' -d '{"object_kind":"build","build_id":1977,"build_name":"unit-tests","build_status":"failed","project_name":"shop","ref":"main"}'

See its session:
  curl -s %s/graphql -H "Authorization: %s" -H 'Content-Type: application/json' -d '{"query":"{ sessions(agent_id: %s, limit: 1) { items { id source prompt runs { status summary outcome_reason } } } }"}'

`, s.URL+door.Path, string(door.Secret), s.URL, cmp.Or(token, "$ROUSE_ADMIN_TOKEN"), door.AgentID)
	} else {
		text.WriteString("\nThis database has no demo route: --demo fills only an empty one.\n")
	}
	return text.String(), err
}
