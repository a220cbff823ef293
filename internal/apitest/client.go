// Package apitest drives a Rouse server from outside, for tests and benchmarks.
package apitest

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// Client calls one server with one token.
type Client struct {
	T     require.TestingT
	URL   string
	Token string
}

// Vars are an operation's variables.
type Vars = map[string]any

// Response is an HTTP answer, with its body read as JSON.
type Response struct {
	gjson.Result
	Status int
	Header http.Header
	Body   string
}

// Send makes a request. Headers come as name, value, name, value.
func (c Client) Send(method, url, body string, headers ...string) Response {
	req, err := http.NewRequest(method, url, strings.NewReader(body))
	require.NoError(c.T, err)
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	res, err := http.DefaultClient.Do(req)
	require.NoError(c.T, err)
	text, err := io.ReadAll(res.Body)
	require.NoError(c.T, err)
	require.NoError(c.T, res.Body.Close())
	return Response{gjson.ParseBytes(text), res.StatusCode, res.Header, string(text)}
}

// Try runs an operation and gives the whole answer.
func (c Client) Try(query string, vars Vars) Response {
	body, err := json.Marshal(Vars{"query": query, "variables": vars})
	require.NoError(c.T, err)
	return c.Send(http.MethodPost, c.URL+"/graphql", string(body), "Authorization", c.Token)
}

// Do runs an operation that must succeed, and gives the value of its first field.
func (c Client) Do(query string, vars Vars) gjson.Result {
	res := c.Try(query, vars)
	require.False(c.T, res.Get("errors").Exists() || res.Status != http.StatusOK, "%s gave %d %s", query, res.Status, res.Body)
	return res.Get("data.*")
}

// Fail runs an operation that must fail with this code, and gives the message.
func (c Client) Fail(code, query string, vars Vars) string {
	res := c.Try(query, vars)
	require.Equal(c.T, code, res.Get("errors.0.extensions.code").String(), "%s gave %s", query, res.Body)
	return res.Get("errors.0.message").String()
}

// Provider makes a provider and gives its id.
func (c Client) Provider(input Vars) string {
	return c.Do(`mutation($input: ProviderInput!) { create_provider(input: $input) { id } }`, Vars{"input": input}).Get("id").String()
}

// Agent makes an active agent with these settings and gives its id.
func (c Client) Agent(name string, settings Vars) string {
	id := c.Do(`mutation($name: String) { create_blank_agent(input: {name: $name}) { id } }`, Vars{"name": name}).Get("id").String()
	if settings != nil {
		c.Do(`mutation($id: ID!, $input: AgentSettingsInput!) { configure_agent(id: $id, input: $input) { id } }`, Vars{"id": id, "input": settings})
	}
	c.Do(`mutation($id: ID!) { activate_agent(id: $id) { success } }`, Vars{"id": id})
	return id
}

// Connector is a connector that a test made.
type Connector struct{ ID, URL, Secret string }

// Connector makes a webhook connector.
func (c Client) Connector(scheme string) Connector {
	made := c.Do(`mutation($scheme: SignatureScheme) { create_connector(input: {name: "Door", kind: WEBHOOK, scheme: $scheme}) { id url secret } }`,
		Vars{"scheme": scheme})
	return Connector{made.Get("id").String(), made.Get("url").String(), made.Get("secret").String()}
}

// Trigger attaches a trigger and gives its node_id.
func (c Client) Trigger(agent, blockReferenceID string, fields Vars) string {
	return c.Do(`mutation($agent: ID!, $type: ID!, $fields: JSON) {
		add_trigger_to_agent(agent_id: $agent, block_reference_id: $type, field_values: $fields) { node_id } }`,
		Vars{"agent": agent, "type": blockReferenceID, "fields": fields}).Get("node_id").String()
}
