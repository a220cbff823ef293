package match

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"
)

const (
	maxRules = 200
	// maxPattern bounds a pattern's bytes, and maxProgram its size with repeats written out,
	// to which the time of a search is proportional.
	maxPattern = 1000
	maxProgram = 2000
)

var operators = map[string]operator{
	"=": opEqual, "==": opEqual, "!=": opNotEqual, "≠": opNotEqual,
	"<": opLess, "<=": opAtMost, "≤": opAtMost, ">": opMore, ">=": opAtLeast, "≥": opAtLeast,
	"in": opIn, "contains": opContains, "matches": opMatches, "exists": opExists, "not exists": opNotExists,
}

const (
	operatorList = "=, !=, in, contains, matches, <, <=, >, >=, exists or not exists"
	quoteAdvice  = "if it is part of a value, put the whole value in quotes"
)

var (
	errOr = errors.New(`rules cannot be joined by "or" or "||": list the choices, as in status in failed, canceled, ` +
		"or add a second route; " + quoteAdvice)
	errAmpersands = errors.New(`join rules with "and" or a new line, not "&&"; ` + quoteAdvice)
	errLoneAnd    = errors.New(`"and" needs a rule on each side; ` + quoteAdvice)
	errBrackets   = errors.New("a rule has no parentheses or braces; write it as in body.status = failed")
	errNoValue    = errors.New(`a value is missing; write "" for empty text`)
)

// ParseFilter reads rules that stand one to a line or are joined by "and".
// A filter without rules matches every event.
func ParseFilter(src string, scope Scope) (*Filter, error) {
	src, err := cleanSource(src)
	if err != nil {
		return nil, err
	}
	p := filterParser{scope: scope}
	lines := strings.Split(strings.TrimRightFunc(src, unicode.IsSpace), "\n")
	for i, line := range lines {
		err := p.line(line)
		if err == nil && p.joined && i == len(lines)-1 {
			err = errLoneAnd
		}
		if err != nil {
			return nil, fmt.Errorf("line %d (%s): %w", i+1, clip(strings.TrimSpace(line)), err)
		}
	}
	return &Filter{p.rules}, nil
}

type filterParser struct {
	scope Scope
	rules []rule
	// rest is what remains of the line.
	rest string
	// joined says that an "and" still waits for its second rule.
	joined bool
}

func (p *filterParser) line(line string) error {
	p.rest = line
	for afterRule := false; p.skipSpace(); {
		word, rest := cutBefore(p.rest, unicode.IsSpace)
		if err := refuseJoiner(word); err != nil && (afterRule || isOr(word) || strings.Trim(word, "|&") == "") {
			return err
		}
		switch {
		case isAnd(word):
			if p.joined || len(p.rules) == 0 {
				return errLoneAnd
			}
			p.rest, p.joined, afterRule = rest, true, false
		case afterRule:
			return fmt.Errorf(`%s follows a complete rule; join rules with "and" or a new line`, quote(p.rest))
		case len(p.rules) == maxRules:
			return fmt.Errorf("a filter may have at most %d rules", maxRules)
		default:
			r, err := p.rule()
			if err != nil {
				return err
			}
			p.rules, p.joined, afterRule = append(p.rules, r), false, true
		}
	}
	return nil
}

// skipSpace reports whether anything is left of the line.
func (p *filterParser) skipSpace() bool {
	p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace)
	return p.rest != ""
}

func (p *filterParser) take(prefix string) (ok bool) {
	p.skipSpace()
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *filterParser) rule() (r rule, err error) {
	start := p.rest
	if start[0] == '(' || start[0] == '{' {
		return r, errBrackets
	}
	var steps []step
	if steps, p.rest, err = scanPath(p.rest); err != nil {
		return r, err
	}
	if r.field, err = p.scope.filterField(steps); err != nil {
		return r, err
	}
	if len(r.field.steps) > maxDepth {
		return r, errDepth
	}
	if r.op, err = p.operator(r.field.name); err != nil {
		return r, err
	}
	if err := p.operands(&r); err != nil {
		return r, err
	}
	r.text = strings.TrimSpace(start[:len(start)-len(p.rest)])
	r.failure = fmt.Sprintf("the rule `%s` does not hold: %s is ", clip(r.text), clip(r.field.name))
	return r, nil
}

func (p *filterParser) operator(fieldName string) (operator, error) {
	p.skipSpace()
	start := p.rest
	name := p.run(isSign)
	if name == "" {
		if name = p.run(unicode.IsLetter); name == "not" && p.skipSpace() {
			name += " " + p.run(unicode.IsLetter)
		}
	}
	if op, ok := operators[name]; ok {
		return op, nil
	}
	problem := "needs an operator"
	if start != "" {
		if name == "" {
			name, _ = cutBefore(start, unicode.IsSpace)
		}
		problem = "is followed by " + quote(name) + ", which is not an operator"
	}
	advice := ""
	if name == "not in" {
		advice = "; for not in, write a != rule for each value"
	} else if p.joined {
		advice = `; "and" starts a new rule, so ` + quoteAdvice
	}
	return 0, fmt.Errorf("the field %s %s; use %s%s", clip(fieldName), problem, operatorList, advice)
}

// run takes the leading runes of one class, in lower case.
func (p *filterParser) run(class func(rune) bool) (text string) {
	text, p.rest = cutBefore(p.rest, func(r rune) bool { return !class(r) })
	return strings.ToLower(text)
}

func (p *filterParser) operands(r *rule) (err error) {
	switch r.op {
	case opExists, opNotExists:
		return nil
	case opIn:
		r.operands, err = p.list()
		return err
	}
	bare := p.skipSpace() && !startsQuoted(p.rest)
	o, err := p.operand("", r.op == opMatches)
	r.operands = []operand{o}
	switch {
	case err != nil:
	case r.op == opNotEqual && bare && strings.Contains(o.text, ","):
		// Taken as one value, it would let every event through.
		err = fmt.Errorf("!= takes one value, and %s looks like a list; write a != rule for each, or put the value in quotes", quote(o.text))
	case r.op == opMatches:
		r.pattern, err = compilePattern(o.text)
	case r.op.orders() && !o.numeric:
		err = fmt.Errorf("<, <=, > and >= compare numbers such as 10 or 2.5, and %s is not one", quote(o.text))
	}
	return err
}

func (p *filterParser) list() ([]operand, error) {
	closer := ""
	if p.take("[") {
		closer = "]"
	} else if p.take("(") {
		closer = ")"
	}
	var items []operand
	for more := true; more; more = p.take(",") {
		o, err := p.operand(","+closer, false)
		if err != nil {
			return nil, err
		}
		items = append(items, o)
	}
	if !p.take(closer) {
		return nil, fmt.Errorf("the list needs commas between its values and %s at its end", closer)
	}
	return items, nil
}

// operand reads a quoted value, or the words up to "and", one of stops or the end of the line.
func (p *filterParser) operand(stops string, pattern bool) (operand, error) {
	p.skipSpace()
	if startsQuoted(p.rest) {
		text, rest, err := scanQuoted(p.rest, pattern)
		p.rest = rest
		return newOperand(text, true), err
	}
	start := p.rest
	var words []string
	for p.skipSpace() {
		word, rest := cutBefore(p.rest, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(stops, r) })
		if word == "" || isAnd(word) {
			break
		}
		words, p.rest = append(words, word), rest
	}
	return newOperand(strings.TrimSpace(start[:len(start)-len(p.rest)]), false), checkBare(words)
}

// checkBare refuses an unquoted value that has swallowed what was meant as another rule.
func checkBare(words []string) error {
	if len(words) == 0 {
		return errNoValue
	}
	if len(words) == 1 && isOr(words[0]) {
		return nil // it joins nothing: state = OR
	}
	for i, word := range words {
		if err := refuseJoiner(word); err != nil {
			return err
		}
		if head, _, _ := strings.Cut(word, "("); i > 0 && (isOr(head) || isAnd(head)) {
			return errBrackets
		}
		if _, isOperator := operators[word]; isOperator && len(words) > 1 && strings.ContainsFunc(word, isSign) {
			return fmt.Errorf(`a second %s looks like another rule: join rules with "and" or a new line; %s`, word, quoteAdvice)
		}
	}
	return nil
}

func refuseJoiner(word string) error {
	switch {
	case isOr(word) || strings.Contains(word, "||"):
		return errOr
	case strings.Contains(word, "&&"):
		return errAmpersands
	default:
		return nil
	}
}

func isAnd(word string) bool { return strings.EqualFold(word, "and") }

func isOr(word string) bool { return strings.EqualFold(word, "or") }

func compilePattern(text string) (*regexp.Regexp, error) {
	if len(text) > maxPattern {
		return nil, fmt.Errorf("a pattern may have at most %d bytes", maxPattern)
	}
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("matches takes a regular expression in RE2 syntax, such as ^release/.*: %w", err)
	}
	if program, err := syntax.Compile(tree.Simplify()); err != nil || len(program.Inst) > maxProgram {
		return nil, errors.New("the pattern repeats too much; use smaller counts, or + or *")
	}
	return regexp.Compile(text)
}
