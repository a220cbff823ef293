package mrkdwn_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/source/slack/mrkdwn"
)

func TestMarkdownIsConverted(t *testing.T) {
	for markdown, want := range map[string]string{
		"**bold**, *italic*, ~~gone~~, `a<b`":        "*bold*, _italic_, ~gone~, `a&lt;b`",
		"# A **big** title\r\n\r\nline\r\nnext":      "*A big title*\n\nline\nnext",
		"**two\nlines**":                             "*two*\n*lines*",
		"[the **docs**](https://x.test/?a=1&b=2|3)":  "<https://x.test/?a=1&amp;b=2%7C3|the docs>",
		"<https://x.test> ![](https://x.test/a.png)": "<https://x.test> <https://x.test/a.png>",
		"https://x.test/a_b_c and snake_case_name":   "https://x.test/a_b_c and snake_case_name",
		"- a\n  - b\n- [x] c\n\n3. d\n4. e":          "• a\n    • b\n• ☑ c\n\n3. d\n4. e",
		"1. run\n   ```sh\n   ls\n   ```":            "1. run\n```\nls\n```",
		"> said\n> twice":                            "> said\n> twice",
		"```go\nif a < b && *p* {}\n```":             "```\nif a &lt; b &amp;&amp; *p* {}\n```",
		"| a | long |\n|-|-|\n| x<y | **2** |":       "```\na   | long\nx&lt;y | 2\n```",
		`1 \< 2 &amp; 3 &copy;`:                      "1 &lt; 2 &amp; 3 ©",
		"<!channel>\n":                               "&lt;!channel&gt;",
		"&lt;!here&gt; &#60;@U1&#62; <!subteam^S1>":  "&lt;!here&gt; &lt;@U1&gt; &lt;!subteam^S1&gt;",
		"[hi](@U1) [](!everyone) <a@b.test>":         "hi (@U1) !everyone &lt;a@b.test&gt;",
		" \n":                                        "_The answer is empty._",
	} {
		assert.Equal(t, []string{want}, mrkdwn.Messages(markdown), markdown)
	}
}

func TestLongCodeStaysCodeInEveryMessage(t *testing.T) {
	code := strings.Repeat("  if a < b { é() }\n", 600)
	messages := mrkdwn.Messages("```\n" + code + "```")
	require.Len(t, messages, 4)
	joined := ""
	for _, message := range messages {
		require.Regexp(t, "(?s)^```\n.*\n```$", message)
		joined += strings.Trim(message, "`\n") + "\n"
	}
	assert.Equal(t, strings.ReplaceAll(code, "<", "&lt;"), joined)
}

func TestAnEndlessAnswerIsCutAndSaysSo(t *testing.T) {
	messages := mrkdwn.Messages(strings.Repeat("word ", 100_000))
	assert.Len(t, messages, 22)
	assert.Contains(t, messages[21], "too long for Slack")
}

var allowed = regexp.MustCompile(`<(?i:https?://|mailto:)[^<>]*>|&(amp|lt|gt);`)

func TestAnyTextGivesSafeMessages(t *testing.T) {
	pieces := []string{
		"<!channel>", "<@U1>", "<", ">", "&", "&lt;", "[", "](", ")", "!here", "https://x.test/", "|", "`", "```", "\n", "\n\n", "\n- ", "\n> ",
		"**", "_", "\\", " ", "é", "\xff", "\n|a|b|\n|-|-|\n", "[a b](https://x.test/c)", strings.Repeat("x", 900), strings.Repeat("> - ", 40),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var markdown strings.Builder
		for range random.IntN(300) {
			markdown.WriteString(pieces[random.IntN(len(pieces))])
		}
		for _, message := range mrkdwn.Messages(markdown.String()) {
			require.True(t, utf8.ValidString(message))
			require.NotEmpty(t, strings.TrimSpace(message))
			require.LessOrEqual(t, utf8.RuneCountInString(message), mrkdwn.MaxMessage)
			require.False(t, strings.ContainsAny(allowed.ReplaceAllString(message, ""), "<&"), message)
		}
	}
}
