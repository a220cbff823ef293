package match

import (
	"cmp"
	"strconv"
	"strings"
)

const (
	// maxExponent is the largest power of ten that a rule may name.
	maxExponent = 1e17
	// farExponent stands for every larger one in an event. No rule can name a number near it,
	// so comparisons stay exact.
	farExponent = 1e18
)

// decimal is the exact number sign × 0.digits × 10^exponent. The digits have no leading or
// trailing zeros, so equal numbers are equal structs.
type decimal struct {
	sign     int
	digits   string
	exponent int64
}

// parseDecimal reads JSON's numbers, and also +1, 01, .5 and 5.
func parseDecimal(text string) (decimal, bool) {
	sign, rest := cutSign(text)
	whole, rest := cutDigits(rest)
	var fraction string
	if after, ok := strings.CutPrefix(rest, "."); ok {
		fraction, rest = cutDigits(after)
	}
	if whole == "" && fraction == "" {
		return decimal{}, false
	}
	exponent, ok := parseExponent(rest)
	if !ok {
		return decimal{}, false
	}
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return decimal{}, true
	}
	return decimal{sign, strings.TrimRight(digits, "0"), exponent + int64(len(digits)-len(fraction))}, true
}

func parseExponent(text string) (int64, bool) {
	if text == "" {
		return 0, true
	}
	if text[0] != 'e' && text[0] != 'E' {
		return 0, false
	}
	sign, rest := cutSign(text[1:])
	digits, rest := cutDigits(rest)
	if digits == "" || rest != "" {
		return 0, false
	}
	n, _ := strconv.ParseInt(digits, 10, 64) // out of range gives the largest int64
	return int64(sign) * min(n, farExponent), true
}

func cutSign(text string) (sign int, rest string) {
	if rest, ok := strings.CutPrefix(text, "-"); ok {
		return -1, rest
	}
	return 1, strings.TrimPrefix(text, "+")
}

func cutDigits(text string) (digits, rest string) {
	n := 0
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return text[:n], text[n:]
}

func (d decimal) compare(other decimal) int {
	if d.sign != other.sign {
		return cmp.Compare(d.sign, other.sign)
	}
	return d.sign * cmp.Or(cmp.Compare(d.exponent, other.exponent), strings.Compare(d.digits, other.digits))
}
