package sender

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	authorization = "Authorization"
	tokenParam    = "token"
)

// proof is one way to show knowledge of the secret.
type proof struct {
	// header carries the proof; "" stands for the URL's token parameter.
	header string
	// check gives an error that reads on from the proof's place: "the X header …".
	check func(s *Sender, r *Request, value string) error
}

func (p proof) value(r *Request) string {
	if p.header == "" {
		return strings.TrimSpace(r.Query.Get(tokenParam))
	}
	return strings.TrimSpace(r.Header.Get(p.header))
}

func (p proof) place() string {
	if p.header == "" {
		return tokenParam + " parameter"
	}
	return p.header + " header"
}

// verify looks for one proof of this sender's own secret.
func (s *Sender) verify(r *Request) error {
	var reason error
	for _, p := range s.scheme.proofs {
		value := p.value(r)
		if value == "" {
			continue
		}
		err := p.check(s, r, value)
		if err == nil {
			return nil
		}
		if reason == nil {
			reason = fmt.Errorf("the %s %w", p.place(), err)
		}
	}
	if reason == nil {
		return s.explainMissing(r)
	}
	return reason
}

// explainMissing also points out another scheme's proof, since the usual cause is a wrong scheme.
func (s *Sender) explainMissing(r *Request) error {
	var places, others []string
	for _, p := range s.scheme.proofs {
		places = append(places, p.place())
	}
	reason := "the request has no " + strings.Join(slices.Compact(places), " and no ")
	for i := range schemes {
		other := &schemes[i]
		if other.name != s.scheme.name && slices.ContainsFunc(other.proofs, func(p proof) bool {
			return p.header != authorization && p.value(r) != ""
		}) {
			others = append(others, string(other.name))
		}
	}
	if len(others) == 0 {
		return errors.New(reason + "; check that the sender has the secret")
	}
	return errors.New(reason + "; it looks made for the scheme " + strings.Join(others, " or "))
}
