package dispatch

import (
	"fmt"

	"rouse/internal/store"
	"rouse/internal/trigger"
)

// Triggers gives stored triggers, ready to meet events.
func Triggers(r store.Reader, filter store.TriggerFilter) ([]*trigger.Compiled, error) {
	triggers, err := r.Triggers(filter)
	if err != nil {
		return nil, err
	}
	compiled := make([]*trigger.Compiled, len(triggers))
	for i, t := range triggers {
		if compiled[i], err = trigger.Compile(t); err != nil {
			// The fault is not the sender's, so it must not pass as a *core.Error.
			return nil, fmt.Errorf("read trigger %s: %s", t.ID, err.Error())
		}
	}
	return compiled, nil
}
