package server_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql/introspection"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/graph/generated"
	"rouse/server"
)

var schema = generated.NewExecutableSchema(generated.Config{}).Schema()

func TestEverythingInTheSchemaIsDescribed(t *testing.T) {
	for name, definition := range schema.Types {
		if definition.BuiltIn {
			continue
		}
		assert.NotEmpty(t, definition.Description, name)
		for _, value := range definition.EnumValues {
			assert.NotEmpty(t, value.Description, "%s.%s", name, value.Name)
		}
		for _, field := range definition.Fields {
			if strings.HasPrefix(field.Name, "__") {
				continue
			}
			assert.NotEmpty(t, field.Description, "%s.%s", name, field.Name)
			for _, argument := range field.Arguments {
				assert.NotEmpty(t, argument.Description, "%s.%s(%s)", name, field.Name, argument.Name)
			}
		}
	}
	assert.Len(t, start(t).Do(introspection.Query, nil).Get("types").Array(), len(schema.Types))
}

func TestGraphQLOverHTTP(t *testing.T) {
	h := start(t)
	const (
		plain, modern = "application/json", "application/graphql-response+json"
		me            = `{"query": "{ me { role } }"}`
	)
	for _, c := range []struct {
		method, path, body string
		// The statuses for a client that accepts plain, and for one that accepts modern.
		statuses [2]int
		code     string
		data     bool
	}{
		{"POST", "/graphql", me, [2]int{200, 200}, "", true},
		{"POST", "/v2/", `{"query": "{ me { role } }", "variables": null, "operationName": null, "extensions": null}`, [2]int{200, 200}, "", true},
		{"POST", "/v2", `{"query": "query($id: ID!) { run(run_id: $id) { status } }", "variables": "{\"id\": 7}"}`, [2]int{200, 200}, "", true},
		{"POST", "/v2", `{"query": "query A { me { role } } query B { me { name } }", "operationName": "B"}`, [2]int{200, 200}, "", true},
		{"GET", "/v2?query=" + url.QueryEscape(`query($id: ID!) { run(run_id: $id) { status } }`) + `&variables={"id":"7"}`, "", [2]int{200, 200}, "", true},
		{"POST", "/v2", `{"query": "{ agent_runs(agent_id: 9) { status } }"}`, [2]int{200, 200}, notFound, true},
		{"POST", "/v2", `{"query": "{"}`, [2]int{200, 400}, "GRAPHQL_PARSE_FAILED", false},
		{"POST", "/v2", `{"query": "{ nothing }"}`, [2]int{200, 400}, "GRAPHQL_VALIDATION_FAILED", false},
		{"POST", "/v2", `{"query": "subscription { nothing }"}`, [2]int{200, 400}, "GRAPHQL_VALIDATION_FAILED", false},
		{"POST", "/v2", `{"query": "query A { me { role } } query B { me { name } }"}`, [2]int{200, 400}, "GRAPHQL_VALIDATION_FAILED", false},
		{"POST", "/v2", `{"query": "query($id: ID!) { run(run_id: $id) { status } }"}`, [2]int{200, 400}, "GRAPHQL_VALIDATION_FAILED", false},
		{"POST", "/v2", `{"query": `, [2]int{400, 400}, "JsonParseException", false},
		{"POST", "/v2", `{"query": 1}`, [2]int{400, 400}, "JsonParseException", false},
		{"POST", "/v2", `[` + me + `]`, [2]int{400, 400}, "JsonParseException", false},
		{"POST", "/v2", `{"query": "{ me { role } }", "variables": []}`, [2]int{400, 400}, "JsonParseException", false},
		{"POST", "/v2", `null`, [2]int{400, 400}, "BadRequest", false},
		{"GET", "/v2?query=mutation{create_blank_agent{id}}", "", [2]int{405, 405}, "BadRequest", false},
		{"PUT", "/v2", me, [2]int{405, 405}, "BadRequest", false},
	} {
		for i, accept := range []string{plain, modern} {
			res := h.Send(c.method, h.URL+c.path, c.body, "Authorization", h.Token, "Accept", accept, "API-Version", "dev")
			assert.Equal(t, []any{c.statuses[i], accept + "; charset=utf-8", c.code, c.data},
				[]any{res.Status, res.Header.Get("Content-Type"), res.Get("errors.0.extensions.code").String(), res.Get("data").Exists()},
				"%s %s gave %s", c.path, c.body, res.Body)
		}
	}
	assert.Equal(t, http.StatusUnsupportedMediaType, h.Send("POST", h.URL+"/v2", me, "Authorization", h.Token, "Content-Type", "text/plain").Status)
	assert.Empty(t, h.do(`{ custom_agents { id } }`).Array())
}

func TestOddVariablesNeverBreakTheServer(t *testing.T) {
	h := start(t)
	h.Agent("Scout", nil)
	odd := []any{nil, "", "x", true, -1, 1.5, 1e30, []any{}, []any{nil}, []any{[]any{nil}}, vars{}, vars{"name": nil}, vars{"policies": []any{nil}}}
	for _, query := range []string{
		`query($v: Int) { events(limit: $v) { total } }`,
		`query($v: Int) { agent_runs(agent_id: 1) { events(limit: $v) { data } } }`,
		`query($v: [ID!]) { custom_agents(ids: $v) { id } }`,
		`query($v: [RunStatus!]) { agent_runs(agent_id: 1, status: $v) { status } }`,
		`query($v: Date) { schedule_preview(cron: "@daily", after: $v) }`,
		`query($v: Boolean = true) { me { name @skip(if: $v) } }`,
		`query($v: Boolean = true) { ... @include(if: $v) { me { name } } }`,
		`query($v: Boolean = true) { ...F @skip(if: $v) } fragment F on Query { me { name } }`,
		`query($v: String = "Query") { __type(name: $v) { name } }`,
		`mutation($v: UpdateAgentInput!) { update_agent(id: 1, input: $v) { id } }`,
		`mutation($v: JSON) { add_trigger_to_agent(agent_id: 1, block_reference_id: "once-ref", field_values: {at: $v}) { success } }`,
	} {
		for _, value := range odd {
			res := h.Try(query, vars{"v": value})
			assert.True(t, res.Status == http.StatusOK && !strings.Contains(res.Body, "InternalServerError"), "%s with %v gave %s", query, value, res.Body)
		}
	}
	assert.NotContains(t, h.log.String(), "level=ERROR")
}

func TestAnEnumInAnotherLetterCaseIsNeverStored(t *testing.T) {
	h := start(t)
	for list, c := range map[string][2]string{
		`providers { kind }`:  {`mutation($v: ProviderKind!) { create_provider(input: {name: "P", kind: $v}) { id } }`, "OPENAI"},
		`connectors { kind }`: {`mutation($v: ConnectorKind!) { create_connector(input: {name: "C", kind: $v}) { id } }`, "WEBHOOK"},
		`tokens { role }`:     {`mutation($v: Role!) { create_token(name: "T", role: $v) { id } }`, "ADMIN"},
	} {
		assert.Contains(t, h.Try(c[0], vars{"v": strings.ToLower(c[1])}).Get("errors.0.message").String(), "is not a valid")
		assert.Empty(t, h.do(`{ %s }`, list).Array())
	}
}

func TestCORS(t *testing.T) {
	const app = "https://app.example"
	allowed := func(h *harness, origin string) []string {
		preflight := h.Send(http.MethodOptions, h.URL+"/v2", "", "Origin", origin,
			"Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "api-version,authorization,content-type")
		refusal := h.Send(http.MethodPost, h.URL+"/graphql", "{}", "Origin", origin)
		require.Equal(t, http.StatusUnauthorized, refusal.Status)
		return []string{preflight.Header.Get("Access-Control-Allow-Origin"), refusal.Header.Get("Access-Control-Allow-Origin")}
	}
	assert.Equal(t, []string{"", ""}, allowed(start(t), app))
	h := start(t, func(c *server.Config) { c.CORSOrigins = []string{" https://App.example/"} })
	assert.Equal(t, []string{app, app}, allowed(h, app))
	assert.Equal(t, []string{"", ""}, allowed(h, app+".other.example"))
}
