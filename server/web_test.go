package server_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/manage"
	"rouse/server"
)

func (h *harness) signIn(proof, value string, headers ...string) apitest.Response {
	return h.Send(http.MethodPost, h.URL+"/auth", fmt.Sprintf(`{%q: %q}`, proof, value), headers...)
}

// cookie signs in, and gives what a browser would then send.
func (h *harness) cookie(proof, value string) string {
	res := h.signIn(proof, value)
	require.Equal(h.t, http.StatusOK, res.Status, res.Body)
	cookie, _, _ := strings.Cut(res.Header.Get("Set-Cookie"), ";")
	return cookie
}

// who gives the name of the token that a cookie acts for, or "".
func (h *harness) who(cookie string) string {
	return h.Send(http.MethodPost, h.URL+"/graphql", `{"query": "{ me { name } }"}`, "Cookie", cookie).Get("data.me.name").String()
}

// printedCode gives the secret in the link of the count-th start.
func (h *harness) printedCode(count int) string {
	_, code, _ := strings.Cut(h.log.Await(h.t, count, "/sign-in#"), "#")
	return strings.TrimSpace(code)
}

func TestTheSignInLinkWorksOnceAndBriefly(t *testing.T) {
	clock := newClock()
	h := start(t, clock.use)
	first := h.printedCode(1)
	h.restart()
	name, _, _ := strings.Cut(h.cookie("token", adminToken), "=")
	assert.Empty(t, h.who(name+"="+first), "a link is no cookie")

	cookie := h.cookie("code", first)
	assert.Equal(t, "ROUSE_ADMIN_TOKEN", h.who(cookie), "a link outlives the process that printed it")
	assert.Contains(t, h.signIn("code", first).Body, "has been used")
	assert.Equal(t, http.StatusUnauthorized, h.signIn("code", strings.TrimPrefix(cookie, name+"=")).Status, "a cookie is no link")
	assert.NotContains(t, h.log.String(), adminToken)

	clock.Advance(manage.LinkLife)
	assert.Equal(t, http.StatusUnauthorized, h.signIn("code", h.printedCode(2)).Status)
	assert.NotEmpty(t, h.who(cookie))
	// A running server would walk its timers through every second of that time.
	h.stop()
	clock.Advance(manage.CookieLife)
	h.restart()
	assert.NotEmpty(t, h.who(h.cookie("token", adminToken)))
	assert.Empty(t, h.who(cookie))
}

func TestTheLinkActsForTheStoredAdminToken(t *testing.T) {
	h := start(t, withoutAdminToken)
	assert.Equal(t, "admin", h.who(h.cookie("code", h.printedCode(1))))
}

func TestACookieEndsWithSignOutOrWithItsToken(t *testing.T) {
	h := start(t)
	token := h.do(`mutation { create_token(name: "viewer", role: READER) { id token } }`)
	text := token.Get("token").String()
	assert.Equal(t, "token", h.signIn("token", "wrong").Get("errors.0.extensions.error_data.field").String())

	set := h.signIn("token", " Bearer "+text+"\n", "Origin", "https://rouse.example.com", "Sec-Fetch-Site", "same-origin").Header.Get("Set-Cookie")
	assert.Contains(t, set, "; HttpOnly; Secure; SameSite=Strict")
	assert.NotContains(t, set, text)

	leaving, staying, admin := h.cookie("token", text), h.cookie("token", text), h.cookie("token", adminToken)
	assert.Equal(t, "viewer", h.who(leaving))
	assert.Equal(t, forbidden, h.Send(http.MethodPost, h.URL+"/graphql", `{"query": "{ tokens { id } }"}`, "Cookie", leaving).Get("errors.0.extensions.code").String())
	assert.Contains(t, h.Send(http.MethodDelete, h.URL+"/auth", "", "Cookie", leaving).Header.Get("Set-Cookie"), "Max-Age=0")
	assert.Empty(t, h.who(leaving))
	assert.True(t, h.Send(http.MethodGet, h.URL+"/auth", "", "Cookie", staying).Get("data.signed_in").Bool())

	h.do(`mutation { delete_token(id: %s) { success } }`, token.Get("id"))
	assert.Empty(t, h.who(staying))
	assert.NotEmpty(t, h.who(admin))
	h.config.AdminToken = "another-admin-token-of-tests"
	h.restart()
	assert.Empty(t, h.who(admin))
}

func TestACookieCountsOnlyFromTheServersOwnPages(t *testing.T) {
	const other = "http://127.0.0.1:1"
	h := start(t, func(c *server.Config) { c.CORSOrigins = []string{other} })
	cookie := h.cookie("token", adminToken)
	const form = "--b\r\nContent-Disposition: form-data; name=operations\r\n\r\n{\"query\": \"{me{name}}\"}\r\n" +
		"--b\r\nContent-Disposition: form-data; name=map\r\n\r\n{}\r\n--b--\r\n"
	for _, c := range []struct {
		method, path, content, body string
		status                      int
	}{
		{http.MethodGet, "/graphql?query={me{name}}", "", "", http.StatusOK},
		{http.MethodPost, "/graphql", "application/json", `{"query": "{me{name}}"}`, http.StatusOK},
		{http.MethodPost, "/graphql", "multipart/form-data; boundary=b", form, http.StatusOK},
		{http.MethodGet, "/images/1", "", "", http.StatusNotFound},
	} {
		from := func(header, value string) int {
			return h.Send(c.method, h.URL+c.path, c.body, "Cookie", cookie, "Content-Type", c.content, header, value).Status
		}
		assert.Equal(t, c.status, from("Sec-Fetch-Site", "same-origin"), c)
		assert.Equal(t, http.StatusUnauthorized, from("Sec-Fetch-Site", "same-site"), c)
		assert.Equal(t, http.StatusUnauthorized, from("Origin", other), c)
	}
	assert.Equal(t, http.StatusForbidden, h.signIn("token", adminToken, "Origin", other).Status)

	// An exchange sends a message on a socket, and gives the answer.
	type exchange = func(message vars) (vars, error)
	dial := func(origin string) exchange {
		options := &websocket.DialOptions{Subprotocols: []string{"graphql-transport-ws"}, HTTPHeader: http.Header{"Cookie": {cookie}, "Origin": {origin}}}
		conn, _, err := websocket.Dial(t.Context(), h.URL+"/graphql", options) //nolint:bodyclose // The library does.
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.CloseNow() })
		return func(message vars) (answer vars, err error) {
			require.NoError(t, wsjson.Write(t.Context(), conn, message))
			err = wsjson.Read(t.Context(), conn, &answer)
			return answer, err
		}
	}
	_, err := dial(other)(vars{"type": "connection_init"})
	assert.EqualValues(t, 4401, websocket.CloseStatus(err))
	own := dial(h.URL)
	answer, _ := own(vars{"type": "connection_init"})
	assert.Equal(t, "connection_ack", answer["type"])
	h.Send(http.MethodDelete, h.URL+"/auth", "", "Cookie", cookie)
	answer, _ = own(vars{"type": "subscribe", "id": "1", "payload": vars{"query": "{me{name}}"}})
	assert.Contains(t, fmt.Sprint(answer), "signed out")
}

func TestPagesAndAssetsNeedNoToken(t *testing.T) {
	h := start(t)
	var page apitest.Response
	for _, path := range []string{"/", "/playground", "/agents/1/chat/2", "/events?outcome=FILTERED", "/sign-in"} {
		page = h.Send(http.MethodGet, h.URL+path, "")
		assert.Equal(t, http.StatusOK, page.Status, path)
		assert.Contains(t, page.Header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';", path)
		assert.Equal(t, "no-cache", page.Header.Get("Cache-Control"), path)
	}
	script := h.Send(http.MethodGet, h.URL+regexp.MustCompile(`/assets/[^"]+\.js`).FindString(page.Body), "", "Accept-Encoding", "gzip")
	assert.Equal(t, "gzip", script.Header.Get("Content-Encoding"))
	assert.Contains(t, script.Header.Get("Cache-Control"), "immutable")
	for _, path := range []string{"/assets/gone.js", "/assets/", "/assets/%00", "/nothing"} {
		res := h.Send(http.MethodGet, h.URL+path, "")
		assert.Equal(t, http.StatusNotFound, res.Status, path)
		assert.Empty(t, res.Header.Get("Cache-Control"), path)
	}
}
