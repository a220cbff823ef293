package main

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	gqlhandler "github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/lru"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/ast"

	"rouse/graph/generated"
	"rouse/internal/apitest"
	"rouse/internal/core"
	"rouse/internal/manage"
	"rouse/internal/trigger"
)

const (
	listedTriggers = 5
	triggersQuery  = `{"query":"query($id: ID!) { agent_active_triggers(agent_id: $id) { node_id block_reference_id name description field_summary } }","variables":{"id":"1"}}`
)

// bareResolvers answer one query from memory. The embedded interfaces stand for all the others.
type bareResolvers struct {
	generated.ResolverRoot
	generated.QueryResolver
	triggers []*manage.Trigger
}

func (b *bareResolvers) Query() generated.QueryResolver { return b }

func (b *bareResolvers) AgentActiveTriggers(context.Context, string) ([]*manage.Trigger, error) {
	return b.triggers, nil
}

// bareAPI is gqlgen with no token check, no limits and no database.
func bareAPI() http.Handler {
	resolvers, kind := &bareResolvers{}, trigger.Lookup(trigger.StatusChange)
	for i := range listedTriggers {
		resolvers.triggers = append(resolvers.triggers, &manage.Trigger{
			NodeID: core.ID(i + 1), BlockReferenceID: kind.BlockReferenceID, Name: kind.Name, Description: kind.Description, FieldSummary: "board_id=42, status=Done",
		})
	}
	server := gqlhandler.New(generated.NewExecutableSchema(generated.Config{Resolvers: resolvers}))
	server.AddTransport(transport.POST{})
	server.SetQueryCache(lru.New[*ast.QueryDocument](100))
	return server
}

func rouseTriggerList(t *trial) float64 {
	s := t.startRouse()
	agent := s.Agent("Watcher", nil)
	s.Connector("MONDAY")
	for i := range listedTriggers {
		s.Trigger(agent, trigger.StatusChange, apitest.Vars{"board_id": strconv.Itoa(42 + i), "status": "Done"})
	}
	return t.listTriggers(s, s.Do(`mutation { create_token(name: "Reader", role: READER) { token } }`, nil).Get("token").String())
}

func baselineTriggerList(t *trial) float64 { return t.listTriggers(t.startBaseline(), "none") }

func (t *trial) listTriggers(s *apitest.Process, token string) float64 {
	req, err := http.NewRequest(http.MethodPost, s.URL+"/graphql", strings.NewReader(triggersQuery))
	require.NoError(t, err)
	req.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {token}}
	sent := t.flood(req)
	res := s.Send(http.MethodPost, s.URL+"/graphql", triggersQuery, "Authorization", token)
	require.Len(t, res.Get("data.agent_active_triggers").Array(), listedTriggers, res.Body)
	return sent.perSecond()
}
