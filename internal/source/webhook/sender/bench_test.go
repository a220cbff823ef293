package sender_test

import (
	"net/url"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/source/webhook/sender"
)

var sizes = []struct {
	name  string
	bytes int
}{{"2KB", 2 << 10}, {"25MB", 25 << 20}}

// pipelineOf gives a GitLab-like event of about the given size, nearly all of it variables.
func pipelineOf(size int, note string) string {
	item := `{"key":"DEPLOY_TARGET","value":"eu-west-1","id":48211907,"note":"` + note + `"}`
	return `{"object_kind":"pipeline","object_attributes":{"variables":[` + strings.Repeat(item+",", size/(len(item)+1)-1) + item + `]}}`
}

func BenchmarkVerify(b *testing.B) {
	signer, err := standardwebhooks.NewWebhook(standardKey)
	require.NoError(b, err)
	for _, size := range sizes {
		body := pipelineOf(size.bytes, "")
		signature, err := signer.Sign("msg", now, []byte(body))
		require.NoError(b, err)
		r := request(body, "X-Webhook-Secret", standardKey, "X-Hub-Signature-256", "sha256="+hexHMAC(standardKey, body),
			"webhook-id", "msg", "webhook-timestamp", "1700000000", "webhook-signature", signature)
		for _, scheme := range []core.Scheme{core.SchemeToken, core.SchemeGitHub, core.SchemeStandardWebhooks} {
			b.Run(string(scheme)+"/"+size.name, func(b *testing.B) {
				s := newSender(b, scheme, standardKey)
				b.ReportAllocs()
				for b.Loop() {
					if err := s.Verify(r); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func BenchmarkRead(b *testing.B) {
	const note = "Set by the nightly schedule of https://gitlab.example.com/platform/api"
	for _, size := range sizes {
		plain := pipelineOf(size.bytes, note)
		for _, c := range []struct {
			name, contentType, body string
			redact                  []string
		}{
			{"json", jsonType, plain, nil},
			{"redacted", jsonType, plain, sender.DefaultRedactions(core.SchemeGitLab)},
			{"escapes", jsonType, pipelineOf(size.bytes, `\u003cb\u003e`+note), nil},
			{"secrets", jsonType, pipelineOf(size.bytes, note+standardKey), nil},
			{"form", formType, "payload=" + url.QueryEscape(plain), nil},
		} {
			b.Run(c.name+"/"+size.name, func(b *testing.B) {
				s := newSender(b, core.SchemeGitLab, standardKey, c.redact...)
				r := request(c.body, "Content-Type", c.contentType, "User-Agent", "GitLab/18.0", "Accept", "*/*",
					"Accept-Encoding", "gzip", "X-Gitlab-Token", standardKey, "X-Gitlab-Event", "Pipeline Hook",
					"X-Gitlab-Instance", "https://gitlab.example.com", "Idempotency-Key", "0b1c6f0e-5a3d-4f0b-9c55-2f3f6d1e8a77")
				b.SetBytes(int64(len(c.body)))
				b.ReportAllocs()
				for b.Loop() {
					if _, err := s.Read(r); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
