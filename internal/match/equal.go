package match

import "strings"

// operand is a value written in a rule.
type operand struct {
	text    string
	quoted  bool
	numeric bool
	number  decimal
	// literal is the JSON literal that the operand spells in any letter case, or "".
	literal string
}

func newOperand(text string, quoted bool) operand {
	o := operand{text: text, quoted: quoted}
	if n, ok := parseDecimal(text); ok && -maxExponent <= n.exponent && n.exponent <= maxExponent {
		o.number, o.numeric = n, true
	}
	if lower := strings.ToLower(text); !quoted && (lower == "true" || lower == "false" || lower == "null") {
		o.literal = lower
	}
	return o
}

// equals compares numbers by value and all else by spelling. A quoted number against a string
// is text, so that version = "1.10" does not match "1.1".
func (o *operand) equals(v *value) bool {
	if o.text == v.text || v.kind == kindLiteral && o.literal == v.text {
		return true
	}
	if !o.numeric || o.quoted && v.kind == kindText {
		return false
	}
	n, ok := v.asNumber()
	return ok && n == o.number
}

// set finds among many values the few that an operand could equal.
type set struct {
	spelled map[spelling]struct{}
	valued  map[amount]string
}

type spelling struct {
	kind kind
	text string
}

type amount struct {
	kind   kind
	number decimal
}

func (s *set) add(v value) {
	if s.spelled == nil {
		s.spelled, s.valued = make(map[spelling]struct{}), make(map[amount]string)
	}
	s.spelled[spelling{v.kind, v.text}] = struct{}{}
	if n, ok := v.asNumber(); ok {
		s.valued[amount{v.kind, n}] = v.text
	}
}

func (s *set) has(o *operand) bool {
	for _, k := range [...]kind{kindText, kindLiteral} {
		for _, text := range [...]string{o.text, o.literal, s.valued[amount{k, o.number}]} {
			if _, ok := s.spelled[spelling{k, text}]; ok && o.equals(&value{text: text, kind: k}) {
				return true
			}
		}
	}
	return false
}
