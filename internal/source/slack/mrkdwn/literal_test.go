package mrkdwn_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"rouse/internal/source/slack/mrkdwn"
)

func TestMarksThatAreFactsStay(t *testing.T) {
	const facts = "Cron */5 * * * * ran; 2*3*4; edit __init__.py and src/*"
	assert.Equal(t, []string{facts + " *now*"}, mrkdwn.Messages(facts+" **now**"))
	assert.Equal(t, []string{"<https://x.test/a>"}, mrkdwn.Messages("<https://x.test/a|x.test/a>"))
}
