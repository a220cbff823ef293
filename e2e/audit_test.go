package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
)

func TestGraphQLOverHTTPAudit(t *testing.T) {
	s := rouse(t, withToken).Start(t, "serve")
	results := nodeClient(t, "audit.js")(apitest.Vars{"url": s.URL + "/graphql", "token": s.Token}).Array()
	require.NotEmpty(t, results)
	for _, result := range results {
		assert.Equal(t, "ok", result.Get("status").String(), result.Raw)
	}
	t.Log(len(results), "audits")
}
