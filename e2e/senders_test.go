package e2e

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/time/rate"

	"rouse/internal/apitest"
)

// senders deliver events as a careful outside system does: each until it is acknowledged. Like a
// load balancer, they take the servers in turn.
type senders struct {
	t      *testing.T
	door   apitest.Connector
	urls   []string
	client *http.Client

	turn, retries, refusals atomic.Int64
	enough                  atomic.Bool
	working                 sync.WaitGroup

	mu sync.Mutex
	// acknowledged gives the event_id that answered each delivery id.
	acknowledged map[string]string
}

func newSenders(t *testing.T, door apitest.Connector, servers ...*apitest.Process) *senders {
	// The timeout gets a sender past a frozen server.
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}, Timeout: 3 * time.Second}
	l := &senders{t: t, door: door, client: client, acknowledged: map[string]string{}}
	for _, s := range servers {
		l.urls = append(l.urls, s.URL+"/hooks/"+door.ID)
	}
	return l
}

// load starts senders that offer up to perSecond new deliveries between them.
func (r *rig) load(perSecond int) *senders {
	l, pace, ctx := newSenders(r.t, r.door, r.servers...), rate.NewLimiter(rate.Limit(perSecond), 16), r.t.Context()
	r.t.Cleanup(l.working.Wait)
	for sender := range 16 {
		l.working.Go(func() {
			for n := 0; !l.enough.Load() && pace.Wait(ctx) == nil; n++ {
				l.deliver(ctx, fmt.Sprintf("job-%d-%d", sender, n))
			}
		})
	}
	return l
}

func (l *senders) deliver(ctx context.Context, id string) {
	for backOff := rate.NewLimiter(20, 1); backOff.Wait(ctx) == nil; l.retries.Add(1) {
		if event, err := l.post(ctx, id); err == nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.acknowledged[id] = event
			return
		}
	}
}

func (l *senders) post(ctx context.Context, id string) (event string, err error) {
	url := l.urls[int(l.turn.Add(1))%len(l.urls)]
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(`{"job":"`+id+`"}`))
	if err != nil {
		return "", err
	}
	req.Header = http.Header{"X-Webhook-Secret": {l.door.Secret}, "Idempotency-Key": {id}}
	// Without this the client would hide a broken connection by trying again itself.
	req.GetBody = nil
	res, err := l.client.Do(req)
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	switch {
	case res.StatusCode == http.StatusOK:
		return gjson.GetBytes(body, "event_id").String(), err
	case res.StatusCode == http.StatusServiceUnavailable && res.Header.Get("Retry-After") != "":
		l.refusals.Add(1)
	default:
		l.t.Errorf("a fault must give 503 with Retry-After, not %d %s", res.StatusCode, body)
	}
	return "", fmt.Errorf("status %d: %s", res.StatusCode, body)
}

func (l *senders) receipts() map[string]string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.acknowledged)
}

func (l *senders) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.acknowledged)
}

// await returns once so many more deliveries are acknowledged.
func (l *senders) await(more int) {
	want := l.count() + more
	until(l.t, "more deliveries are acknowledged", func() bool { return l.count() >= want })
}

// awaitRefusals returns once so many more attempts have got a 503.
func (l *senders) awaitRefusals(more int64) {
	want := l.refusals.Load() + more
	until(l.t, "more deliveries are refused", func() bool { return l.refusals.Load() >= want })
}

// stop returns once every delivery that was begun is acknowledged.
func (l *senders) stop() {
	l.enough.Store(true)
	l.working.Wait()
}
