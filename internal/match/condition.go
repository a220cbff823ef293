package match

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
	"github.com/tidwall/gjson"
)

// Limits on a condition. The cost is in CEL's units: about one for each operation.
const (
	MaxCondition     = 4096
	maxConditionCost = 200_000
)

// Condition is a CEL expression, for what rules cannot say.
type Condition struct {
	text    string
	program cel.Program
}

// Environments are made at first use: most servers never need one.
var environments = map[Scope]func() (*cel.Env, error){Webhook: environment(Webhook), Slack: environment(Slack)}

func environment(scope Scope) func() (*cel.Env, error) {
	return sync.OnceValues(func() (*cel.Env, error) {
		options := []cel.EnvOption{
			cel.Variable("body", cel.DynType), cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(), ext.Strings(),
			cel.ParserExpressionSizeLimit(MaxCondition), cel.ASTValidators(cel.ValidateRegexLiterals()),
		}
		texts := []string{"message", "user", "channel", "channel_name", "thread_context"}
		if scope == Webhook {
			table := cel.MapType(cel.StringType, cel.StringType)
			texts, options = []string{"method", "path"}, append(options, cel.Variable("headers", table), cel.Variable("query", table))
		}
		for _, name := range texts {
			options = append(options, cel.Variable(name, cel.StringType))
		}
		return cel.NewEnv(options...)
	})
}

// ParseCondition compiles and type-checks an expression.
func ParseCondition(src string, scope Scope) (*Condition, error) {
	src, err := cleanSource(src)
	if err != nil {
		return nil, err
	}
	env, err := environments[scope]()
	if err != nil {
		return nil, err
	}
	tree, issues := env.Compile(src)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("%s, at line %d, column %d. A condition is CEL, such as body.status == \"failed\" || body.retries > 2",
			first.Message, first.Location.Line(), first.Location.Column()+1)
	}
	if kind := tree.OutputType(); !kind.IsExactType(cel.BoolType) && !kind.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("must be true or false, but it gives a %s", kind)
	}
	program, err := env.Program(tree, cel.CostLimit(maxConditionCost))
	return &Condition{strings.Join(strings.Fields(src), " "), program}, err
}

func (c *Condition) String() string { return clip(c.text) }

// Holds evaluates the condition. An error is a fault at run time, such as a field that the event lacks.
func (c *Condition) Holds(in *Input) (bool, error) {
	variables := map[string]any{"body": in.tree, "headers": in.Headers, "query": in.Query, "method": in.Method, "path": in.Path}
	for name, text := range in.Vars {
		variables[name] = text
	}
	result, _, err := c.program.Eval(variables)
	if err != nil {
		return false, fmt.Errorf("%s", clip(err.Error()))
	}
	verdict, ok := result.(types.Bool)
	if !ok {
		return false, fmt.Errorf("it gave a %s, not true or false", result.Type().TypeName())
	}
	return bool(verdict), nil
}

// tree gives the body as Go values, once for all the conditions that meet the event.
func (in *Input) tree() any {
	if in.decoded == nil {
		if in.decoded = any(in.Body); in.JSON {
			in.decoded = decode(gjson.Parse(in.Body))
		}
	}
	return in.decoded
}

// decode keeps integers exact. One beyond 64 bits becomes a string of its digits.
func decode(r gjson.Result) any {
	switch {
	case r.IsArray():
		items := []any{}
		for _, item := range r.ForEach {
			items = append(items, decode(item))
		}
		return items
	case r.IsObject():
		fields := map[string]any{}
		for key, field := range r.ForEach {
			if _, seen := fields[key.Str]; !seen {
				fields[key.Str] = decode(field)
			}
		}
		return fields
	case r.Type != gjson.Number || strings.ContainsAny(r.Raw, ".eE"):
		return r.Value()
	}
	if n, err := strconv.ParseInt(r.Raw, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseUint(r.Raw, 10, 64); err == nil {
		return n
	}
	return r.Raw
}
