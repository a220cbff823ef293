package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/store/storetest"
)

// tenTicks gives a cron expression with ten ticks, three seconds apart, that begin shortly.
func tenTicks() string {
	first := time.Now().UTC().Add(8 * time.Second)
	if first.Second() > 32 {
		first = first.Truncate(time.Minute).Add(time.Minute)
	}
	return fmt.Sprintf("%d-%d/3 %d %d %d %d *", first.Second(), first.Second()+27, first.Minute(), first.Hour(), first.Day(), first.Month())
}

func TestFaultOneOfThreeReplicasIsKilled(t *testing.T) {
	needPostgres(t)
	r := startRig(t, rouse(t), 3)
	r.stuck.answer.Store(true)
	// A busy machine could miss a tick of the clock, so the short form makes each one due itself.
	cron := form("0 0 29 2 *", tenTicks())
	for range 50 {
		r.schedule(cron)
	}
	var killed time.Time
	for tick := 1; tick <= 10; tick++ {
		if !*soak {
			r.exec("UPDATE triggers SET next_fire_at = $1 WHERE next_fire_at IS NOT NULL", time.Now().Truncate(time.Second).Add(time.Duration(tick-10)*time.Minute).UnixMicro())
		}
		until(t, "the tick has fired", func() bool { return r.count("sessions WHERE source = 'SCHEDULE'") >= 50*tick })
		if tick == 5 {
			r.servers[0].Kill()
			killed = time.Now()
		}
	}
	assert.Equal(t, 500, r.verify(newSenders(t, r.door)).ticks)
	var ended int64
	require.NoError(t, r.db.QueryRow("SELECT completed_at FROM runs WHERE id = 1 AND crashes = 1").Scan(&ended))
	t.Logf("the dead replica's run ended elsewhere %s after the kill", time.UnixMicro(ended).Sub(killed).Round(100*time.Millisecond))
}

func TestFaultAReplicaIsFrozen(t *testing.T) {
	needPostgres(t)
	r := startRig(t, rouse(t), 2)
	r.schedule(everySecond)
	load, frozen := r.load(form(30, 200)), r.servers[0]
	load.await(30)
	require.NoError(t, syscall.Kill(frozen.PID(), syscall.SIGSTOP))
	began, thaw := time.Now(), time.After(form(0, time.Minute))

	// The frozen replica will wake to the rest of an answer, for a run that is no longer its own.
	r.stuck.answer.Store(true)
	close(r.stuck.hold)
	r.last().Log.AwaitRun(t, r.stuck.id)
	r.last().Log.Await(t, 1, `"run interrupted" run=1 `, "after a crash")
	assert.Regexp(t, `rouse_run_crashes_total [1-9]`, r.last().Send(http.MethodGet, r.last().URL+"/metrics", "", "Authorization", r.last().Token).Body)
	t.Logf("the frozen replica's run ended elsewhere after %s", time.Since(began).Round(100*time.Millisecond))
	load.await(10)
	<-thaw
	opened := strings.Count(frozen.Log.String(), sessionLine)
	require.NoError(t, syscall.Kill(frozen.PID(), syscall.SIGCONT))
	frozen.Log.Await(t, opened+20, sessionLine)
	// Once it has stopped, it has written all that it ever will.
	load.stop()
	frozen.Stop()
	assert.Positive(t, r.verify(load).continued)
}

// relay stands between servers and PostgreSQL, and can play its restart.
type relay struct {
	mu    sync.Mutex
	down  bool
	conns []net.Conn
}

// startRelay gives the URL that leads through it to a database.
func startRelay(t *testing.T, database string) (*relay, string) {
	config, err := pgconn.ParseConfig(database)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	r := &relay{}
	t.Cleanup(func() {
		_ = listener.Close()
		r.set(true)
	})
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			r.join(client, config)
		}
	}()
	address, err := url.Parse(database)
	require.NoError(t, err)
	query := address.Query()
	query.Del("host")
	query.Del("port")
	address.Host, address.RawQuery = listener.Addr().String(), query.Encode()
	return r, address.String()
}

func (r *relay) join(client net.Conn, config *pgconn.Config) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.down {
		network, address := pgconn.NetworkAddress(config.Host, config.Port)
		if server, err := net.Dial(network, address); err == nil {
			r.conns = append(r.conns, client, server)
			go pour(client, server)
			go pour(server, client)
			return
		}
	}
	_ = client.Close()
}

func pour(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}

// set cuts every connection, and refuses new ones while down.
func (r *relay) set(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.conns {
		_ = conn.Close()
	}
	r.down, r.conns = down, nil
}

func probe(s *apitest.Process, path string) int { return s.Send(http.MethodGet, s.URL+path, "").Status }

func TestFaultPostgreSQLGoesAway(t *testing.T) {
	needPostgres(t)
	program := rouse(t)
	link, address := startRelay(t, placeOf(program).URL)
	r := startRig(t, program.With("ROUSE_DATABASE_URL="+address), 2)
	r.db = storetest.Connect(t, placeOf(program))
	r.outlast(func(int) { link.set(true) }, func() { link.set(false) })
}

// outlast takes the database away under load and brings it back, again and again, and then checks the promises.
func (r *rig) outlast(down func(round int), up func()) {
	r.schedule(everySecond)
	r.stuck.answer.Store(true)
	load := r.load(form(100, 300))
	for round := range form(2, 10) {
		load.await(form(30, 200))
		down(round)
		load.awaitRefusals(form[int64](30, 600))
		for _, s := range r.servers {
			assert.Equal(r.t, http.StatusServiceUnavailable, probe(s, "/readyz"))
			assert.Equal(r.t, http.StatusOK, probe(s, "/healthz"))
			s.Fail("ServiceUnavailable", `{ agent_runs(agent_id: 1) { run_id } }`, nil)
		}
		up()
	}
	for _, s := range r.servers {
		s.Log.Await(r.t, strings.Count(s.Log.String(), sessionLine)+10, sessionLine)
		until(r.t, "the server is ready", func() bool { return probe(s, "/readyz") == http.StatusOK })
	}
	r.redo()
	assert.Zero(r.t, r.verify(load).givenUp)
}
