package main

import (
	_ "embed"
	"net/http"
	"strings"

	"github.com/stretchr/testify/require"
)

const hookPath = "/ci-doctor"

// failedJob is a made-up body of 2 KB in the shape of GitLab's job events.
//
//go:embed job.json
var failedJob string

// jobEvent is a delivery as GitLab makes it. Its id is random, which costs an index more than a rising one.
func jobEvent(t *trial, url, secret, status string) *http.Request {
	body := strings.Replace(failedJob, `"build_status": "failed"`, `"build_status": "`+status+`"`, 1)
	req, err := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	require.NoError(t, err)
	req.Header = http.Header{
		"Content-Type":      {"application/json"},
		"User-Agent":        {"GitLab/18.0.0"},
		"X-Gitlab-Event":    {"Job Hook"},
		"X-Gitlab-Instance": {"https://git.example.com"},
		"X-Gitlab-Token":    {secret},
		"Idempotency-Key":   {freshID},
	}
	return req
}
