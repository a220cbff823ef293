package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"rouse/internal/apitest"
	"rouse/internal/store/storetest"
)

// A limit on the size of the server's own files plays the full disk.
func TestFaultTheDiskFills(t *testing.T) {
	r := startRig(t, rouse(t, onSQLite), 1)
	r.schedule(everySecond)
	load := r.load(form(200, 1000))
	limit := func(bytes uint64) {
		require.NoError(t, unix.Prlimit(r.last().PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	for round := range uint64(form(2, 10)) {
		load.await(form(30, 300))
		// Writes break off at another place each time, in the middle of a page.
		limit(100_001 * (round + 1))
		load.awaitRefusals(form[int64](30, 300))
		assert.Equal(t, "Busy", r.last().Do(`{ custom_agents { profile { name } } }`, nil).Get("0.profile.name").String(), "reading needs no room")
		limit(unix.RLIM_INFINITY)
	}
	load.await(30)
	r.redo()
	assert.Zero(t, r.verify(load).givenUp)
	r.requireSound()
}

// requireSound has the database check its own files.
func (r *rig) requireSound() {
	if r.shared {
		r.exec("CREATE EXTENSION amcheck")
		r.exec("SELECT bt_index_check(indexrelid, true) FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am am ON am.oid = relam " +
			"WHERE amname = 'btree' AND relnamespace = 'public'::regnamespace")
		return
	}
	var verdict string
	require.NoError(r.t, r.db.QueryRow("PRAGMA integrity_check").Scan(&verdict))
	require.Equal(r.t, "ok", verdict)
}

// siege is a server whose connector keeps few bodies, and wakes nobody.
type siege struct {
	*apitest.Process
	t       *testing.T
	program apitest.Program
	door    apitest.Connector
	// asked has the times of the API's answers.
	asked []time.Duration

	mu sync.Mutex
	// took has the times of the answers, by status. 0 stands for a connection that the server closed.
	took map[int][]time.Duration
}

const keptMB = 64

func startSiege(t *testing.T) *siege {
	s := &siege{t: t, program: rouse(t, withToken), took: map[int][]time.Duration{}}
	s.Process = s.program.Start(t, "serve")
	s.door = s.Connector("TOKEN")
	s.Do(`mutation($mb: Int) { update_connector(id: 1, input: {body_storage_mb: $mb}) { id } }`, apitest.Vars{"mb": keptMB})
	return s
}

// flood has each connection post a body once, and then again for as long as lasts. wait returns when all have ended.
func (s *siege) flood(connections int, lasts time.Duration, secret string, body []byte) (wait func()) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}
	var senders sync.WaitGroup
	s.t.Cleanup(senders.Wait)
	end := time.Now().Add(lasts)
	for range connections {
		senders.Go(func() {
			for more := true; more; more = time.Now().Before(end) && s.t.Context().Err() == nil {
				req, _ := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.door.URL, bytes.NewReader(body))
				req.Header = http.Header{"X-Webhook-Secret": {secret}, "Content-Type": {"text/plain"}}
				began, status := time.Now(), 0
				if res, err := client.Do(req); err == nil {
					_, _ = io.Copy(io.Discard, res.Body)
					_ = res.Body.Close()
					status = res.StatusCode
				}
				s.mu.Lock()
				s.took[status] = append(s.took[status], time.Since(began))
				s.mu.Unlock()
			}
		})
	}
	return senders.Wait
}

func (s *siege) answers(status int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.took[status])
}

// statuses lists those that a flood got, once it has ended.
func (s *siege) statuses() []int { return slices.Sorted(maps.Keys(s.took)) }

func spread(times []time.Duration) string {
	slices.Sort(times)
	return fmt.Sprintf("%d answers, median %s, slowest %s", len(times), times[len(times)/2].Round(time.Millisecond), times[len(times)-1].Round(time.Millisecond))
}

// events asks the API how many events there are.
func (s *siege) events() int {
	began := time.Now()
	total := s.Do(`{ events { total } }`, nil).Get("total").Int()
	s.asked = append(s.asked, time.Since(began))
	return int(total)
}

// outlast keeps asking the API until a flood has ended.
func (s *siege) outlast(wait func()) {
	flooding, ended := context.WithCancel(s.t.Context())
	go func() {
		wait()
		ended()
	}()
	until(s.t, "the flood has ended", func() bool {
		s.events()
		return flooding.Err() != nil
	})
}

// report checks that the server still takes an event, and that its memory and files stayed within bounds.
func (s *siege) report(memoryMB, diskMB int) {
	assert.Equal(s.t, http.StatusOK, s.Send(http.MethodPost, s.door.URL, "{}", "X-Webhook-Secret", s.door.Secret).Status)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID()))
	require.NoError(s.t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var peakKB, disk int
	_, err = fmt.Sscan(rest, &peakKB)
	require.NoError(s.t, err)
	files, _ := filepath.Glob(filepath.Join(placeOf(s.program).Dir, "rouse.db*"))
	for _, file := range files {
		info, err := os.Stat(file)
		require.NoError(s.t, err)
		disk += int(info.Size())
	}
	if place := placeOf(s.program); place.URL != "" {
		const tables = "SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace"
		require.NoError(s.t, storetest.Connect(s.t, place).QueryRow(tables).Scan(&disk))
	}
	s.t.Logf("peak memory %d MB, files %d MB", peakKB>>10, disk>>20)
	for status, times := range s.took {
		s.t.Logf("status %d: %s", status, spread(times))
	}
	s.t.Logf("API: %s", spread(s.asked))
	// The race detector takes several times the memory.
	if !raceBuild() {
		assert.Less(s.t, peakKB>>10, memoryMB)
	}
	assert.Less(s.t, disk>>20, diskMB)
}

func TestFaultOverload(t *testing.T) {
	for name, flood := range map[string]struct{ connections, bytes int }{
		"25 MB bodies":  {form(14, 64), 25 << 20},
		"256 KB bodies": {form(0, 2000), 256 << 10},
	} {
		if flood.connections == 0 {
			continue
		}
		t.Run(name, func(t *testing.T) {
			s := startSiege(t)
			// Holding the writers' lock until the first refusal overloads a machine of any speed.
			jam, err := storetest.Connect(t, placeOf(s.program)).Begin()
			require.NoError(t, err)
			defer jam.Rollback() //nolint:errcheck // It only holds the lock.
			_, err = jam.Exec("UPDATE meta SET id = id")
			require.NoError(t, err)
			wait := s.flood(flood.connections, form(0, 15*time.Second), s.door.Secret, bytes.Repeat([]byte("x"), flood.bytes))
			until(t, "a body is refused", func() bool { return s.answers(http.StatusServiceUnavailable)+s.answers(0) > 0 })
			assert.Zero(t, s.events(), "the API answers while nothing can be stored")
			require.NoError(t, jam.Rollback())
			s.outlast(wait)

			assert.Subset(t, []int{0, http.StatusOK, http.StatusServiceUnavailable}, s.statuses())
			stored := s.answers(http.StatusOK)
			assert.Equal(t, stored, s.events())
			t.Logf("offered %.1f times what was stored", float64(stored+s.answers(http.StatusServiceUnavailable)+s.answers(0))/float64(stored))
			s.report(1536, 4*keptMB)
		})
	}
}

func TestFaultBadSignatures(t *testing.T) {
	s := startSiege(t)
	began := time.Now()
	s.outlast(s.flood(64, form(time.Second, 10*time.Second), "wrong", bytes.Repeat([]byte("x"), 2048)))
	assert.Equal(t, []int{http.StatusUnauthorized}, s.statuses())
	// Twenty are recorded at once, and then one in ten seconds.
	recorded := s.events()
	assert.LessOrEqual(t, recorded, 21+int(time.Since(began)/(10*time.Second)))
	t.Logf("%d recorded", recorded)
	s.report(256, 8)
}

func TestFaultSlowClients(t *testing.T) {
	s := startSiege(t)
	var stalled []net.Conn
	for i := range form(200, 2000) {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
		require.NoError(t, err)
		defer conn.Close()
		// Half stop within the headers, and half within the largest body that they may announce.
		_, err = io.WriteString(conn, "POST /hooks/1 HTTP/1.1\r\nHost: rouse\r\n"+[]string{"", "Content-Length: 26214400\r\n\r\n{"}[i%2])
		require.NoError(t, err)
		stalled = append(stalled, conn)
	}
	began := time.Now()
	s.outlast(s.flood(8, form(0, 5*time.Second), s.door.Secret, []byte("hello")))
	assert.Equal(t, s.answers(http.StatusOK), s.events())
	assert.Equal(t, []int{http.StatusOK}, s.statuses())
	// Only the long form sits out the time limits.
	for _, conn := range stalled[:form(0, len(stalled))] {
		require.NoError(t, conn.SetReadDeadline(began.Add(2*time.Minute)))
		_, err := io.Copy(io.Discard, conn)
		require.NoError(t, err)
	}
	t.Logf("done after %s", time.Since(began).Round(time.Second))
	s.report(512, 4*keptMB)
}
