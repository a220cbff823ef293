// Package webhook turns HTTP requests from outside systems into events.
package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/jonboulle/clockwork"
	"golang.org/x/time/rate"

	"rouse/internal/core"
	"rouse/internal/dispatch"
	"rouse/internal/inflow"
	"rouse/internal/source/webhook/sender"
	"rouse/internal/store"
)

const (
	// Prefix starts the path of every webhook.
	Prefix = "/hooks/"
	// MaxBody is the largest body, which is also the most that GitHub and GitLab send.
	MaxBody = 25 << 20
	// maxInFlight bounds the memory that all bodies take between arrival and commit.
	maxInFlight = 256 << 20
)

// Slack takes the verified events of SLACK connectors.
type Slack interface {
	// Receive returns once the event is stored.
	Receive(ctx context.Context, connector core.ID, body []byte) (event core.ID, err error)
}

// Handler serves /hooks/{connector_id}{path}.
type Handler struct {
	// Refused, if set, learns each status other than 200.
	Refused func(status int)

	store      *store.Store
	dispatcher *dispatch.Dispatcher
	slack      Slack
	clock      clockwork.Clock
	log        *slog.Logger
	doors      *store.Cache[core.ID, door]
	bodies     *inflow.Budget
	// secondLooks keeps a flood of bad signatures from the database.
	secondLooks *rate.Limiter
	refusals    refusals
}

// New makes the handler.
func New(s *store.Store, d *dispatch.Dispatcher, slack Slack, clock clockwork.Clock, log *slog.Logger) *Handler {
	return &Handler{store: s, dispatcher: d, slack: slack, clock: clock, log: log, doors: store.NewCache(loadDoor), bodies: inflow.New(maxInFlight), secondLooks: rate.NewLimiter(20, 20)}
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status := http.StatusOK
	answer, err := h.receive(w, r)
	if err != nil {
		refusal, ok := errors.AsType[*inflow.Refusal](err)
		if !ok {
			refusal = inflow.Refuse(http.StatusServiceUnavailable, "the event was not stored; send it again")
			if r.Context().Err() == nil {
				h.log.Error("webhook not stored", "error", err)
			}
		}
		if status = refusal.SetHeaders(w); h.Refused != nil {
			h.Refused(status)
		}
		answer, _ = json.Marshal(map[string]string{"error": refusal.Message})
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(answer)
}

func (h *Handler) door(r store.Reader, text string) (*door, error) {
	id, _ := core.ParseID(text)
	d, err := h.doors.Get(r, id)
	if d == nil && err == nil {
		return nil, inflow.Refuse(http.StatusNotFound, "there is no connector %q; the URL is /hooks/{connector_id}{path}", core.Clip(text, 40))
	}
	return d, err
}

func (h *Handler) receive(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	ctx := r.Context()
	connector, path, _ := strings.Cut(strings.TrimLeft(strings.TrimPrefix(r.URL.Path, Prefix), "/"), "/")
	d, err := h.door(h.store.Read(ctx), connector)
	if err != nil {
		return nil, err
	}
	if r.Method != http.MethodPost && r.Method != http.MethodPut && r.Method != http.MethodPatch {
		w.Header().Set("Allow", "POST, PUT, PATCH")
		return nil, inflow.Refuse(http.StatusMethodNotAllowed, "send events with POST")
	}
	body, release, err := h.bodies.Read(w, r, MaxBody)
	if err != nil {
		return nil, err
	}
	defer release()

	request := &sender.Request{Header: r.Header, Query: r.URL.Query(), Body: body, Now: h.clock.Now()}
	path = d.safePath(path, core.At(request.Now))
	in := &dispatch.Intake{Event: core.Event{Source: core.SourceAutomation, ConnectorID: d.ID, Method: r.Method, Path: core.Clip(path, 1000)}}
	if d, err = h.verify(ctx, d, request); err != nil {
		h.recordRefusal(ctx, in, core.BadSignature, err.Error())
		return nil, inflow.Refuse(http.StatusUnauthorized, "%v", err)
	}
	delivery, err := d.sender.Read(request)
	if err != nil {
		h.recordRefusal(ctx, in, core.Filtered, "refused with status 400: "+err.Error())
		return nil, inflow.Refuse(http.StatusBadRequest, "%v", err)
	}
	if d.Kind == core.ConnectorSlack && delivery.Answer == nil {
		event, err := h.slack.Receive(ctx, d.ID, body)
		return receipt(event), err
	}
	in.Body, in.Event.IsJSON, in.Event.DeliveryID = delivery.Body, delivery.JSON, delivery.ID
	in.Event.Headers, in.Event.Query = core.Object(delivery.Headers), core.Object(delivery.Query)
	input := inputOf(delivery, r.Method, path)
	err = h.dispatcher.Submit(ctx, in, func(r store.Reader) ([]dispatch.Candidate, error) {
		verifier := d
		d, err := h.door(r, connector)
		switch {
		case err != nil:
			return nil, err
		// The secret may have been withdrawn since the request was verified.
		case d != verifier && d.sender.Verify(request) != nil:
			return nil, inflow.Refuse(http.StatusUnauthorized, "the connector's secret has just been replaced")
		case delivery.Ping || delivery.Answer != nil:
			return []dispatch.Candidate{dispatch.Decided(nil, core.Filtered, "a ping from the sender, which wakes no agent")}, nil
		default:
			return d.candidates(input, delivery.ID), nil
		}
	})
	if delivery.Answer != nil {
		return delivery.Answer, err
	}
	return receipt(in.Event.ID), err
}

// verify gives the door that accepts a request. Another replica may have changed its secret a moment ago.
func (h *Handler) verify(ctx context.Context, d *door, request *sender.Request) (*door, error) {
	err := d.sender.Verify(request)
	if err != nil && h.store.Shared() && h.secondLooks.Allow() && h.store.Refresh(ctx) == nil {
		if fresh, _ := h.doors.Get(h.store.Read(ctx), d.ID); fresh != nil && fresh != d {
			return fresh, fresh.sender.Verify(request)
		}
	}
	return d, err
}

func receipt(event core.ID) []byte { return []byte(`{"event_id":"` + event.String() + `"}` + "\n") }

// recordRefusal logs a refused request as an event with no body, at a bounded rate.
func (h *Handler) recordRefusal(ctx context.Context, in *dispatch.Intake, outcome core.Outcome, reason string) {
	allowed, unrecorded := h.refusals.allow(in.Event.ConnectorID, outcome, h.clock.Now())
	if !allowed {
		return
	}
	if unrecorded > 0 {
		reason += fmt.Sprintf(" (and %d more were refused since the last record)", unrecorded)
	}
	err := h.dispatcher.Submit(ctx, in, func(store.Reader) ([]dispatch.Candidate, error) {
		return []dispatch.Candidate{dispatch.Decided(nil, outcome, reason)}, nil
	})
	if err != nil && ctx.Err() == nil {
		h.log.Error("refused webhook not recorded", "error", err)
	}
}
