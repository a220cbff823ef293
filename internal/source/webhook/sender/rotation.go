package sender

import (
	"fmt"
	"time"

	"rouse/internal/core"
)

// setOld prepares the sender for the secret that the last rotation replaced.
func (s *Sender) setOld(c core.Connector) (err error) {
	if c.OldSecret == "" {
		return nil
	}
	c.Secret, c.OldSecret = c.OldSecret, ""
	if s.old, err = New(&c); err != nil {
		return err
	}
	s.oldUntil = c.OldSecretUntil.Std()
	// One secret may be part of the other, whose rest would stay if the shorter went first.
	if len(s.secret) > len(s.old.secret) {
		s.old.scrubber = scrubber{s.scrubber[0], s.old.scrubber[0]}
	} else {
		s.old.scrubber = scrubber{s.old.scrubber[0], s.scrubber[0]}
	}
	return nil
}

// Verify checks that the request's raw bytes come from a holder of the secret, or of the old one
// while they overlap. The error is a reason for the operator, and holds neither a secret nor what was presented.
func (s *Sender) Verify(r *Request) error {
	err := s.verify(r)
	if err == nil || s.old == nil || s.old.verify(r) != nil {
		return err
	}
	if r.Now.Before(s.oldUntil) {
		return nil
	}
	return fmt.Errorf("the request was made with the connector's old secret, which ended at %s; give the sender the new one",
		s.oldUntil.Format(time.RFC3339))
}

// reader gives the sender whose scrubber knows every secret that works at now.
func (s *Sender) reader(now time.Time) *Sender {
	if s.old != nil && now.Before(s.oldUntil) {
		return s.old
	}
	return s
}
