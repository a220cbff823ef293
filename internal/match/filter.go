package match

import (
	"regexp"
	"strings"
)

// Filter is a list of rules that must all hold.
type Filter struct {
	rules []rule
}

type operator uint8

const (
	opEqual operator = iota
	opNotEqual
	opIn
	opContains
	opMatches
	opLess
	opAtMost
	opMore
	opAtLeast
	opExists
	opNotExists
)

func (op operator) orders() bool { return opLess <= op && op <= opAtLeast }

// longText is the size from which a search is remembered for other routes with the same rule.
const longText = 4 << 10

type rule struct {
	// text is the rule as it was written, and failure is how its reasons begin.
	text, failure string
	field         field
	op            operator
	operands      []operand
	pattern       *regexp.Regexp
}

// Match reports whether every rule holds. If one does not, the reason names it and the value found.
func (f *Filter) Match(in *Input) (ok bool, reason string) {
	for i := range f.rules {
		r := &f.rules[i]
		switch v := in.get(&r.field); {
		case v == nil && r.op != opNotExists:
			return false, r.failure + "absent" + in.explainAbsence(&r.field)
		case v != nil && !r.holds(v):
			if r.op.orders() && !v.numeric {
				return false, r.failure + v.describe() + ", which is not a number"
			}
			return false, r.failure + v.describe()
		}
	}
	return true, ""
}

// holds judges a field that is present.
func (r *rule) holds(v *value) bool {
	switch r.op {
	case opEqual, opIn:
		return r.equalsAny(v)
	case opNotEqual:
		return !r.equalsAny(v)
	case opContains, opMatches:
		return r.finds(v)
	case opExists, opNotExists:
		return r.op == opExists
	default:
		return r.inOrder(v)
	}
}

func (r *rule) equalsAny(v *value) bool {
	for i := range r.operands {
		o := &r.operands[i]
		if o.equals(v) ||
			r.field.source == fromMethod && strings.EqualFold(o.text, v.text) ||
			r.field.source == fromPath && strings.Trim(o.text, "/") == strings.Trim(v.text, "/") {
			return true
		}
	}
	return false
}

func (r *rule) inOrder(v *value) bool {
	n, ok := v.asNumber()
	if !ok {
		return false
	}
	switch order := n.compare(r.operands[0].number); {
	case order < 0:
		return r.op == opLess || r.op == opAtMost
	case order > 0:
		return r.op == opMore || r.op == opAtLeast
	default:
		return r.op == opAtMost || r.op == opAtLeast
	}
}

func (r *rule) finds(v *value) bool {
	if r.op == opContains && v.kind == kindNested && v.opener() == '[' {
		return v.hasMember(&r.operands[0])
	}
	if len(v.text) < longText {
		return r.search(v.text)
	}
	return remember(&v.derived().verdicts, r.text, func() bool { return r.search(v.text) })
}

func (r *rule) search(text string) bool {
	if r.op == opMatches {
		return r.pattern.MatchString(text)
	}
	return strings.Contains(text, r.operands[0].text)
}
