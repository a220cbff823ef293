package server_test

import (
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/server"
)

func TestBadSettingsStopTheStart(t *testing.T) {
	taken := strings.TrimPrefix(start(t).URL, "http://")
	for want, change := range map[string]option{
		"ROUSE_ADMIN_TOKEN": func(c *server.Config) { c.AdminToken = "short" },
		"ROUSE_SECRET_KEY":  func(c *server.Config) { c.SecretKey = "short" },
		"--public-url":      func(c *server.Config) { c.PublicURL = "rouse.example" },
		"--cors-origins":    func(c *server.Config) { c.CORSOrigins = []string{"app.example"} },
		"--model-timeout":   func(c *server.Config) { c.ModelTimeout = 0 },
		"--addr":            func(c *server.Config) { c.Addr = taken },
	} {
		_, err := server.Start(t.Context(), newConfig(t, change), slog.New(slog.DiscardHandler), io.Discard)
		assert.ErrorContains(t, err, want)
	}
}

func TestOpenPages(t *testing.T) {
	h := start(t)
	for path, status := range map[string]int{"/healthz": 200, "/readyz": 200, "/playground": 200, "/": 200, "/v2": 401} {
		assert.Equal(t, status, h.Send(http.MethodGet, h.URL+path, "").Status, path)
	}
}

func TestTheDemoIsUsableAtEveryStart(t *testing.T) {
	h := start(t, withoutAdminToken, func(c *server.Config) { c.Demo = true })
	curl := regexp.MustCompile(`curl -s (\S+) -H 'X-Gitlab-Token: (\S+)' .* -d '(.*)'`)
	for count := 1; count <= 2; count++ {
		h.Token = h.printedToken(count)
		line := curl.FindStringSubmatch(h.log.Await(t, count, "X-Gitlab-Token"))
		require.NotNil(t, line)
		event := h.event(h.Send(http.MethodPost, line[1], line[3], "X-Gitlab-Token", line[2]))
		assert.Contains(t, h.ended(event.Get("decisions.0.run_id").String()).Get("summary").String(), "unit-tests")
		assert.Equal(t, []string{"ACTIVE", "ACTIVE"}, texts(h.do(`{ custom_agents { state } }`), "#.state"))
		h.restart()
	}
}
