package graph

import (
	"context"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler/lru"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"rouse/internal/core"
	"rouse/internal/manage"
)

// Limits on a request.
const (
	maxBody           = 4 << 20
	maxMultipartBody  = 25 << 20
	maxBodiesInFlight = 128 << 20
	maxTokens         = 10_000
	maxDepth          = 20
	maxCost           = 250_000
)

// What the parts of an operation cost, in fields.
const (
	rootFieldCost = 250
	// listGuess is the length of a list that takes no limit.
	listGuess = 5
)

// limits refuses an operation that is too deep or too costly, before any of it runs.
type limits struct{}

func (limits) ExtensionName() string                   { return "Limits" }
func (limits) Validate(graphql.ExecutableSchema) error { return nil }

func (limits) MutateOperationContext(_ context.Context, op *graphql.OperationContext) *gqlerror.Error {
	s := scale{variables: op.Variables}
	size := s.weigh(op.Operation.SelectionSet)
	switch {
	case s.undecided != nil:
		return coded(core.CodeInvalid, "if: must be true or false in @%s, not null", s.undecided.Name)
	case size.depth > maxDepth:
		return coded(codeTooComplex, "the operation is nested %d fields deep; the limit is %d", size.depth, maxDepth)
	case size.cost > maxCost:
		return coded(codeTooComplex, "the operation could give more than %d fields; ask for fewer fields, or smaller pages", maxCost)
	}
	return nil
}

type weight struct{ depth, cost int }

// scale weighs each fragment once, so fragments that multiply each other take no longer.
type scale struct {
	variables map[string]any
	fragments map[string]weight
	// undecided is a directive whose condition is null. Validation lets it by, and gqlgen panics on it.
	undecided *ast.Directive
}

func (s *scale) checkConditions(directives ast.DirectiveList) {
	for _, directive := range directives {
		if condition, given := directive.ArgumentMap(s.variables)["if"]; given && condition == nil {
			s.undecided = directive
		}
	}
}

func (s *scale) weigh(selections ast.SelectionSet) (total weight) {
	for _, selection := range selections {
		var part weight
		switch node := selection.(type) {
		case *ast.Field:
			s.checkConditions(node.Directives)
			part = s.weighField(node)
		case *ast.InlineFragment:
			s.checkConditions(node.Directives)
			part = s.weigh(node.SelectionSet)
		case *ast.FragmentSpread:
			s.checkConditions(node.Directives)
			var known bool
			if part, known = s.fragments[node.Name]; !known {
				if part = s.weigh(node.Definition.SelectionSet); s.fragments == nil {
					s.fragments = map[string]weight{}
				}
				s.fragments[node.Name] = part
			}
		}
		total = weight{max(total.depth, part.depth), min(total.cost+part.cost, maxCost+1)}
	}
	return total
}

func (s *scale) weighField(field *ast.Field) weight {
	below, own := s.weigh(field.SelectionSet), 1
	if isRoot(field.ObjectDefinition.Name) {
		own = rootFieldCost
	}
	return weight{below.depth + 1, own + s.rows(field)*below.cost}
}

// rows is how many times a field's selections are resolved.
func (s *scale) rows(field *ast.Field) int {
	if field.Definition.Arguments.ForName("limit") != nil {
		// A limit outside these bounds is refused or cut by the field itself.
		if limit, err := graphql.UnmarshalInt(field.ArgumentMap(s.variables)["limit"]); err == nil && limit > 0 {
			if field.Name == "agent_runs" {
				return min(limit, manage.MaxRuns)
			}
			return min(limit, manage.MaxPage)
		}
		if field.ObjectDefinition.Name == "Query" {
			return manage.MaxRuns
		}
	}
	// A page's length was counted at the field that gives the page.
	if field.Definition.Type.Elem == nil || strings.HasSuffix(field.ObjectDefinition.Name, "Page") {
		return 1
	}
	return listGuess
}

// queryCache keeps parsed queries. Long ones hold inline data, and would only take memory.
type queryCache struct {
	graphql.Cache[*ast.QueryDocument]
}

func newQueryCache() queryCache { return queryCache{lru.New[*ast.QueryDocument](256)} }

func (c queryCache) Add(ctx context.Context, query string, doc *ast.QueryDocument) {
	if len(query) <= 4<<10 {
		c.Cache.Add(ctx, query, doc)
	}
}
