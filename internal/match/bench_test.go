package match

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// largeBody has 10 MB before its last field.
func largeBody() string {
	return `{"commits":[` + strings.Repeat(`{"id":"0123456789abcdef","message":"Fix the \"lint\" job"},`, 175_000) + `{}],"project":7}`
}

func BenchmarkFilter(b *testing.B) {
	f := mustFilter(b, "build_status = failed and job.name in lint, test and item > 5")
	for b.Loop() {
		f.Match(&Input{Body: pipeline, JSON: true})
	}
}

func BenchmarkThousandRoutesOnLargeBody(b *testing.B) {
	body := largeBody()
	for name, format := range map[string]string{
		"value": "project = %d", "key": "key%d exists", "item": "commits.%d.id = x", "member": "commits contains %d",
	} {
		filters := make([]*Filter, 1000)
		for i := range filters {
			filters[i] = mustFilter(b, fmt.Sprintf(format, i))
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				in := &Input{Body: body, JSON: true}
				for _, f := range filters {
					f.Match(in)
				}
			}
		})
	}
}

func BenchmarkRender(b *testing.B) {
	tmpl := mustTemplate(b, "Job {body.job.name?} failed: {body}")
	for name, body := range map[string]string{"small": pipeline, "shortened": largeBody()} {
		b.Run(name, func(b *testing.B) {
			var err error
			for b.Loop() {
				_, err = tmpl.Render(&Input{Body: body, JSON: true}, 0)
			}
			require.NoError(b, err)
		})
	}
}
