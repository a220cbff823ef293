package manage

import (
	"context"
	"time"

	"rouse/internal/core"
)

// How long a replaced secret goes on working. The default is long enough to paste the new one into a
// sender, and short enough for one that has leaked.
const (
	defaultOverlapSeconds = 60 * 60
	maxOverlapSeconds     = 7 * 24 * 60 * 60
)

// RotateConnectorSecret replaces a connector's secret, and shows the new one this once.
// The old one works until the overlap has passed.
func (s *Service) RotateConnectorSecret(ctx context.Context, id string, secret *string, overlapSeconds *int) (*Connector, error) {
	return s.editConnector(ctx, id, nil, func(c *core.Connector) (core.Secret, error) {
		var f form
		s.rotate(&f, c, secret, overlapSeconds)
		return c.Secret, ConnectorSettings{}.apply(&f, c)
	})
}

func (s *Service) rotate(f *form, c *core.Connector, secret *string, overlapSeconds *int) {
	replaced, seconds := c.Secret, defaultOverlapSeconds
	f.newSecret(c, secret)
	f.number("overlap_seconds", &seconds, overlapSeconds, 0, maxOverlapSeconds)
	until := core.At(s.opts.Clock.Now()).Add(time.Duration(seconds) * time.Second)
	if c.Secret == replaced {
		// A request that is sent twice must neither drop the old secret nor prolong it.
		c.OldSecretUntil = min(c.OldSecretUntil, until)
	} else {
		c.OldSecret, c.OldSecretUntil = replaced, until
	}
}

// overlapEnd gives when a connector's old secret stops working, or 0 if none works.
func (s *Service) overlapEnd(c *core.Connector) core.Time {
	if !c.Overlaps(core.At(s.opts.Clock.Now())) {
		return 0
	}
	return c.OldSecretUntil
}
