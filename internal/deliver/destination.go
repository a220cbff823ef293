package deliver

import (
	"rouse/internal/core"
	"rouse/internal/store"
)

// destination is where a run's answer goes: a URL, a place, or with neither, nowhere.
type destination struct {
	url    string
	secret core.Secret
	place  core.Place
	// forgotten is set for a mention whose event retention has removed.
	forgotten bool
}

func (to destination) String() string {
	if to.place.Channel == "" {
		return to.url
	}
	return to.place.String()
}

// destinationOf gives the thread of a mention, and for any other run what its trigger says.
func destinationOf(r store.Reader, run *core.Run, trigger func(store.Reader, core.ID) (*core.Trigger, error)) (destination, error) {
	if run.Source == core.SourceMention {
		event, err := store.Get[core.Event](r, run.EventID)
		if event == nil {
			return destination{forgotten: true}, err
		}
		return destination{place: core.Place{ConnectorID: event.ConnectorID, Channel: event.Channel, Thread: event.Thread}}, nil
	}
	t, err := trigger(r, run.NodeID)
	if t == nil {
		return destination{}, err
	}
	return destination{url: t.ReplyURL, secret: t.ReplySecret, place: core.Place{ConnectorID: t.ReplyConnectorID, Channel: t.ReplyChannel}}, nil
}
