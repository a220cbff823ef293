package server

import (
	"time"

	"github.com/jonboulle/clockwork"
)

// steadyClock is the wall clock without its jumps. gocron times each turn from the one before by the
// wall clock, so setting that back an hour would stop every job for an hour.
type steadyClock struct {
	clockwork.Clock
	start time.Time
}

// Now keeps the wall clock's fraction of a second, so that jobs still come at its whole seconds.
func (c steadyClock) Now() time.Time {
	now := c.Clock.Now()
	// Round(0) drops the monotonic reading, which Since goes by.
	jumped := now.Round(0).Sub(c.start.Round(0)) - c.Since(c.start)
	return now.Add(-jumped.Round(time.Second))
}
