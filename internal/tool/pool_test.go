package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/program"
	"rouse/internal/tool/tooltest"
)

func TestEveryKindOfServer(t *testing.T) {
	for name, server := range map[string]*core.ToolServer{
		"streams":   newSite(t, nil).ToolServer,
		"JSON":      newSite(t, &mcp.StreamableHTTPOptions{JSONResponse: true}).ToolServer,
		"stateless": newSite(t, &mcp.StreamableHTTPOptions{Stateless: true}).ToolServer,
		"program":   localServer(t),
	} {
		t.Run(name, func(t *testing.T) {
			pool, _ := newPool(t)
			call := func(tool, arguments string) core.ToolResult {
				result, err := pool.Call(t.Context(), server, tool, json.RawMessage(arguments))
				assert.NoError(t, err)
				return result
			}
			var callers sync.WaitGroup
			for i := range 20 {
				callers.Go(func() {
					arguments := fmt.Sprintf(`{"n":%d}`, i)
					assert.Equal(t, arguments, call("echo", arguments).Text)
				})
			}
			callers.Wait()
			first := who(t, pool, server)

			specs, err := pool.List(t.Context(), server)
			require.NoError(t, err)
			require.Len(t, specs, len(toolNames))
			assert.Equal(t, core.ToolSpec{Name: "who", Schema: json.RawMessage(`{"type":"object"}`)}, specs[4])

			assert.Equal(t, core.ToolResult{Text: `{"id":12345678901234567891}`}, call("echo", "{\n \"id\": 12345678901234567891\n}"))
			assert.Equal(t, `{"[redacted]":"/srv/data"}`, call("echo", `{"`+token+`":"/srv/data"}`).Text)
			assert.Equal(t, core.ToolResult{Text: "{}"}, call("echo", " null"))
			assert.Equal(t, core.ToolResult{Text: "not with [redacted]", Failed: true}, call("refuse", ""))
			assert.Equal(t, core.ToolResult{Text: `unknown tool "nope"`, Failed: true}, call("nope", ""))
			for _, arguments := range []string{`{"a":`, `[1]`, `"{}"`} {
				result := call("die", arguments)
				assert.True(t, result.Failed)
				assert.Contains(t, result.Text, "one JSON object")
			}
			assert.Equal(t, first, who(t, pool, server), "one session serves it all")
		})
	}
}

func TestListsAreCachedUntilTheyChange(t *testing.T) {
	s := newSite(t, nil)
	var pages atomic.Int32
	s.mcp.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				pages.Add(1)
			}
			return next(ctx, method, req)
		}
	})
	pool, clock := newPool(t)
	count := func() int {
		specs, err := pool.List(t.Context(), s.ToolServer)
		assert.NoError(t, err)
		return len(specs)
	}
	count()
	count()
	assert.EqualValues(t, 3, pages.Load())
	clock.Advance(listLife)
	count()
	assert.EqualValues(t, 6, pages.Load())
	s.mcp.RemoveTools("die")
	assert.Eventually(t, func() bool { return count() == len(toolNames)-1 }, time.Minute, time.Millisecond)
}

func TestTheTokenIsSentAndScrubbed(t *testing.T) {
	s := newSite(t, nil)
	var seen atomic.Pointer[http.Header]
	s.front.Store(new(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			seen.Store(new(r.Header.Clone()))
		}
		return false
	}))
	pool, _ := newPool(t)
	for _, c := range []struct{ header, token, wantHeader, want string }{
		{"", token, "Authorization", "Bearer " + token},
		{"", " bearer " + token + "\n", "Authorization", "Bearer " + token},
		{"Private-Token", token, "Private-Token", token},
	} {
		s.Header, s.Token = c.header, core.Secret(c.token)
		result, err := pool.Call(t.Context(), s.ToolServer, "echo", json.RawMessage(`{"a":"`+token+`"}`))
		require.NoError(t, err)
		assert.Equal(t, `{"a":"[redacted]"}`, result.Text)
		assert.Equal(t, c.want, seen.Load().Get(c.wantHeader))
	}
}

func TestAnExpiredSessionIsOpenedAgain(t *testing.T) {
	s := newSite(t, nil)
	pool, _ := newPool(t)
	first := who(t, pool, s.ToolServer)
	s.forget()
	var calls []<-chan error
	for range 10 {
		calls = append(calls, goCall(t.Context(), pool, s.ToolServer, "echo"))
	}
	for _, done := range calls {
		require.NoError(t, <-done)
	}
	second := who(t, pool, s.ToolServer)
	assert.NotEqual(t, first, second)

	s.front.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		id := r.Header.Get("Mcp-Session-Id")
		expired := r.Method == http.MethodPost && id != "" && strings.HasSuffix(second, id)
		if expired {
			http.Error(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}`, 400)
		}
		return expired
	}))
	assert.NotEqual(t, second, who(t, pool, s.ToolServer))
}

func TestAFailedCallIsSentOnce(t *testing.T) {
	const rpcError = `{"jsonrpc":"2.0","id":3,"error":{"code":-32603,"message":"bad ` + token + `"}}`
	for _, c := range []struct {
		status            int
		mediaType, body   string
		want              string
		surelyDidNotRunIt bool
	}{
		{0, "", "", "no answer from 127.0.0.1", false},
		{500, "application/json", rpcError, "answered 500 Internal Server Error", false},
		{307, "", "", `the redirect to "/elsewhere" is not followed`, false},
		{401, "text/plain", token, "401 Unauthorized: [redacted] (check its token", true},
		{200, "text/event-stream", ": ping\n\n", "terminated without response", false},
		{200, "text/html", "<p>", "unsupported content type", false},
		{200, "application/json", `{"a":1}`, "failed to decode", false},
		{200, "application/json", strings.Repeat(" ", program.MaxMessageBytes+1), "larger than 16 MiB", false},
	} {
		t.Run(c.want, func(t *testing.T) {
			s := newSite(t, nil)
			pool, _ := newPool(t)
			who(t, pool, s.ToolServer)
			var posts atomic.Int32
			s.onPost(func(w http.ResponseWriter, _ *http.Request) {
				if posts.Add(1); c.status == 0 {
					panic(http.ErrAbortHandler)
				}
				w.Header().Set("Content-Type", c.mediaType)
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			})
			err := <-goCall(t.Context(), pool, s.ToolServer, "echo")
			require.ErrorContains(t, err, c.want)
			assert.NotContains(t, err.Error(), token)
			if c.surelyDidNotRunIt {
				assert.ErrorIs(t, err, core.ErrNotSent)
			} else {
				assert.NotErrorIs(t, err, core.ErrNotSent)
			}
			assert.EqualValues(t, 1, posts.Load())
			s.front.Store(nil)
			who(t, pool, s.ToolServer)
		})
	}
}

func TestAServerThatCannotBeOpened(t *testing.T) {
	down, wrong := newSite(t, nil), newSite(t, nil)
	down.http.Close()
	wrong.onPost(http.NotFound)
	pool, _ := newPool(t)
	for want, server := range map[string]*core.ToolServer{
		"connection refused":          down.ToolServer,
		"often ends in /mcp":          wrong.ToolServer,
		"must start with http://":     {URL: "localhost:3001"},
		"character that HTTP forbids": {URL: wrong.URL, Token: "one\ntwo"},
		"cannot start no-such":        {Program: &core.Program{Command: "no-such"}},
		"(exit status 2); it last printed: usage": {
			Program: &core.Program{Command: "sh", Args: []string{"-c", "echo usage >&2; exit 2"}},
		},
	} {
		err := <-goCall(t.Context(), pool, server, "echo")
		assert.ErrorContains(t, err, want)
		assert.ErrorIs(t, err, core.ErrNotSent)
	}
}

func TestASilentServerTimesOutAndBlocksNoOther(t *testing.T) {
	silent := newSite(t, nil)
	silent.onPost(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	for _, server := range []*core.ToolServer{silent.ToolServer, {Program: &core.Program{Command: "sleep", Args: []string{"600"}}}} {
		pool, clock := newPool(t)
		done := goCall(t.Context(), pool, server, "echo")
		require.NoError(t, clock.BlockUntilContext(t.Context(), 1))
		who(t, pool, localServer(t))
		clock.Advance(program.StartTimeout)
		err := <-done
		assert.ErrorContains(t, err, "MCP handshake")
		assert.ErrorContains(t, err, "seconds")
		assert.ErrorIs(t, err, core.ErrNotSent)
	}
}

func TestGivingUpACallKeepsAHealthySession(t *testing.T) {
	s := newSite(t, nil)
	pool, _ := newPool(t)
	giveUp := func() {
		ctx, cancel := context.WithCancel(t.Context())
		done := goCall(ctx, pool, s.ToolServer, "hang")
		<-s.hanging
		cancel()
		err := <-done
		assert.ErrorIs(t, err, context.Canceled)
		assert.NotErrorIs(t, err, core.ErrNotSent)
	}
	first := who(t, pool, s.ToolServer)
	giveUp()
	assert.Equal(t, first, who(t, pool, s.ToolServer))
	for range maxAbandoned {
		giveUp()
	}
	assert.NotEqual(t, first, who(t, pool, s.ToolServer))
}

func pid(t *testing.T, pool *Pool, server *core.ToolServer) int {
	t.Helper()
	id, err := strconv.Atoi(who(t, pool, server))
	require.NoError(t, err)
	return id
}

func awaitGone(t *testing.T, pid int) {
	t.Helper()
	assert.Eventually(t, func() bool { return syscall.Kill(pid, 0) != nil }, time.Minute, time.Millisecond)
}

func TestAProgramThatDiesIsStartedAgain(t *testing.T) {
	pool, _ := newPool(t)
	server := localServer(t)
	err := <-goCall(t.Context(), pool, server, "die")
	assert.ErrorContains(t, err, "tool server local: the program ended (exit status 3)")
	assert.ErrorContains(t, err, "lost [redacted]")
	assert.NotErrorIs(t, err, core.ErrNotSent)

	second := pid(t, pool, server)
	require.NoError(t, syscall.Kill(second, syscall.SIGKILL))
	awaitGone(t, second)
	assert.NotEqual(t, second, pid(t, pool, server))
}

func TestAWedgedProgramIsReplaced(t *testing.T) {
	pool, clock := newPool(t)
	server := localServer(t)
	first := pid(t, pool, server)
	require.NoError(t, syscall.Kill(first, syscall.SIGSTOP))

	// More than a pipe holds, so that the write itself blocks.
	arguments := json.RawMessage(`{"a":"` + strings.Repeat("x", 1<<20) + `"}`)
	wedged := pool.sessions[server.Name]
	for wedged.abandoned.Load() == 0 {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, err := pool.Call(ctx, server, "hang", arguments)
		cancel()
		require.ErrorIs(t, err, context.DeadlineExceeded)
	}
	done := goCall(t.Context(), pool, server, "echo")
	require.Eventually(t, func() bool {
		if !wedged.broken.Load() {
			clock.Advance(pingTime)
		}
		return wedged.broken.Load()
	}, time.Minute, 20*time.Millisecond)
	require.NoError(t, <-done)
	assert.NotEqual(t, first, pid(t, pool, server))
	awaitGone(t, first)
}

func TestProgramsEndWhenIdleChangedOrClosed(t *testing.T) {
	pool, clock := newPool(t)
	server := localServer(t)
	first := pid(t, pool, server)
	for range 2 {
		clock.Advance(idleTime - time.Second)
		assert.Equal(t, first, pid(t, pool, server))
	}
	clock.Advance(idleTime)
	awaitGone(t, first)

	second := pid(t, pool, server)
	server = localServer(t)
	server.Program.Env["MORE"] = "1"
	third := pid(t, pool, server)
	awaitGone(t, second)

	pool.Close()
	assert.ErrorIs(t, syscall.Kill(third, 0), syscall.ESRCH)
	assert.ErrorIs(t, <-goCall(t.Context(), pool, server, "echo"), core.ErrNotSent)
}

func TestACallEndsWhenEitherSideCloses(t *testing.T) {
	for _, side := range []string{"pool", "server"} {
		begun := make(chan struct{})
		server := tooltest.New(map[string]func(context.Context, json.RawMessage) core.ToolResult{
			"wait": func(ctx context.Context, _ json.RawMessage) core.ToolResult {
				close(begun)
				<-ctx.Done()
				return core.ToolResult{}
			},
		})
		t.Cleanup(server.Close)
		pool, _ := newPool(t)
		done := goCall(t.Context(), pool, &core.ToolServer{URL: server.URL}, "wait")
		<-begun
		map[string]func(){"pool": pool.Close, "server": server.Close}[side]()
		err := <-done
		require.Error(t, err, side)
		assert.NotErrorIs(t, err, core.ErrNotSent, side)
		assert.Equal(t, 1, server.Calls("wait"))
	}
}
