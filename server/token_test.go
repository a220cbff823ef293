package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/ast"

	"rouse/server"
)

// sample writes the required arguments or input fields of an operation, with ids that name nothing.
func sample(name string, kind *ast.Type) string {
	if !kind.NonNull {
		return ""
	}
	value := `"999"`
	switch definition := schema.Types[kind.Name()]; {
	case definition.Kind == ast.Enum:
		value = definition.EnumValues[0].Name
	case definition.Kind == ast.InputObject || definition.Name == "JSON":
		value = "{"
		for _, field := range definition.Fields {
			value += sample(field.Name, field.Type)
		}
		value += "}"
	case definition.Name == "Int" || definition.Name == "Float":
		value = "1"
	case definition.Name == "Boolean":
		value = "true"
	}
	return name + ": " + value + " "
}

func sampleCall(field *ast.FieldDefinition) string {
	var arguments string
	for _, argument := range field.Arguments {
		arguments += sample(argument.Name, argument.Type)
	}
	call := field.Name
	if arguments != "" {
		call += "(" + arguments + ")"
	}
	if !schema.Types[field.Type.Name()].IsLeafType() {
		call += " { __typename }"
	}
	return call
}

// The schema says who may do what: a description that starts with ADMIN, or else the rule of the root type.
func TestEveryOperationNeedsTheRoleThatTheSchemaStates(t *testing.T) {
	h := start(t)
	roles, tokens := []string{"READER", "OPERATOR", "ADMIN"}, []string{}
	for _, role := range roles {
		tokens = append(tokens, h.do(`mutation { create_token(name: "Test", role: %s) { token } }`, role).Get("token").String())
	}
	for least, root := range []*ast.Definition{schema.Query, schema.Mutation} {
		for _, field := range root.Fields {
			needed := least
			switch {
			case strings.HasPrefix(field.Description, "ADMIN"):
				needed = 2
			case strings.HasPrefix(field.Description, "OPERATOR"):
				needed = 1
			case root == schema.Mutation:
				assert.NotRegexp(t, "provider|connector|token", field.Name, "these are an admin's")
			}
			for rank, token := range tokens {
				res := h.as(token).Try(fmt.Sprintf("%s { %s }", strings.ToLower(root.Name), sampleCall(field)), nil)
				if code := res.Get("errors.0.extensions.code").String(); rank < needed {
					assert.Equal(t, forbidden, code, "%s as %s", field.Name, roles[rank])
					assert.Contains(t, res.Body, "needs the role "+roles[needed])
				} else {
					assert.Contains(t, []string{"", invalid, notFound}, code, "%s as %s: %s", field.Name, roles[rank], res.Body)
				}
			}
		}
	}
}

func withoutAdminToken(c *server.Config) { c.AdminToken = "" }

// printedToken gives the admin token of the count-th greeting that shows one.
func (h *harness) printedToken(count int) string {
	return strings.TrimPrefix(h.log.Await(h.t, count, "Admin token: "), "Admin token: ")
}

func TestTokens(t *testing.T) {
	h := start(t, withoutAdminToken)
	h.restart()
	assert.Equal(t, 1, strings.Count(h.log.String(), "Admin token: "))
	h.Token = h.printedToken(1)
	assert.Contains(t, h.fail(invalid, `mutation { delete_token(id: 1) { success } }`), "last ADMIN token")
	assert.Contains(t, h.fail(invalid, `mutation { update_token(id: 1, role: READER) { id } }`), "last ADMIN token")

	text := h.do(`mutation { create_token(name: "CI", role: READER) { token } }`).Get("token").String()
	for _, header := range []string{text, "Bearer " + text, "bearer  " + text} {
		assert.JSONEq(t, `{"name": "CI", "role": "READER"}`, h.as(header).Do(`{ me { name role } }`, nil).Raw)
	}
	h.do(`mutation { update_token(id: 2, role: OPERATOR) { id } }`)
	h.as(text).Agent("Allowed at once", nil)
	h.do(`mutation { delete_token(id: 2) { success } }`)
	for _, header := range []string{text, "", "Bearer", "Bearer ", h.Token + "x"} {
		res := h.as(header).Try(`{ me { name } }`, nil)
		assert.Equal(t, http.StatusUnauthorized, res.Status, header)
		assert.Equal(t, "Unauthorized", res.Get("errors.0.extensions.code").String())
	}
}

func TestResetAdminToken(t *testing.T) {
	h := start(t, withoutAdminToken)
	lost := h.printedToken(1)
	fresh, err := server.ResetAdminToken(t.Context(), h.config.Database)
	require.NoError(t, err)
	assert.Equal(t, []string{"admin"}, texts(h.as(fresh).Do(`{ tokens { name } }`, nil), "#.name"))
	assert.Equal(t, http.StatusUnauthorized, h.as(lost).Try(`{ me { name } }`, nil).Status)
}
