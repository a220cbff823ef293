package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"rouse/internal/core"
)

// The exit codes, beside 0. ExitUsage is also what the parser of the command line gives.
const (
	ExitError       = 1
	ExitRunFailed   = 3
	ExitRunHeld     = 4
	ExitUsage       = 80
	ExitInterrupted = 130
)

// Failure is how a command ended, fit for a terminal.
type Failure struct {
	Code    int
	Message string
}

func (f *Failure) Error() string { return harmless(f.Message) }

// ExitCode implements kong.ExitCoder.
func (f *Failure) ExitCode() int { return f.Code }

// Finish gives a command's error its exit code.
func Finish(ctx context.Context, err error) error {
	if _, coded := errors.AsType[*Failure](err); coded || err == nil {
		return err
	}
	if ctx.Err() != nil {
		return &Failure{ExitInterrupted, "interrupted; what the server has begun goes on"}
	}
	return &Failure{ExitError, err.Error()}
}

// controls are the characters that steer a terminal, or turn the direction of its text. Events and models may hold any.
var controls = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

// harmless spells controls out, the way that JSON does.
func harmless(text string) string {
	return controls.ReplaceAllStringFunc(strings.ToValidUTF8(text, "\uFFFD"), func(control string) string {
		return fmt.Sprintf(`\u%04x`, []rune(control)[0])
	})
}

func (c *Client) print(text string) error {
	_, err := fmt.Fprint(c.Out, harmless(text))
	return err
}

func (c *Client) remark(format string, args ...any) {
	fmt.Fprintln(c.Err, harmless(fmt.Sprintf(format, args...)))
}

func (c *Client) printJSON(raw string) error { return c.print(string(pretty.Pretty([]byte(raw)))) }

// column is a part of a table.
type column struct {
	title string
	cell  func(row gjson.Result) string
}

const maxCell = 100

func field(title, path string) column {
	return column{title, func(row gjson.Result) string { return row.Get(path).String() }}
}

func instant(title, path string) column {
	return column{title, func(row gjson.Result) string {
		if at := row.Get(path).Time(); !at.IsZero() {
			return at.Format(time.RFC3339)
		}
		return ""
	}}
}

// cell keeps a value on one line, and marks an empty one so that awk can count.
func cell(text string) string {
	if text = harmless(core.Headline(text, maxCell)); text == "" {
		return "-"
	}
	return text
}

// list prints rows as a table, or as a JSON array.
func (c *Client) list(rows []gjson.Result, columns ...column) error {
	if c.JSON {
		raws := make([]string, len(rows))
		for i, row := range rows {
			raws[i] = row.Raw
		}
		return c.printJSON("[" + strings.Join(raws, ",") + "]")
	}
	table, cells := tabwriter.NewWriter(c.Out, 0, 0, 2, ' ', 0), make([]string, len(columns))
	for i, column := range columns {
		cells[i] = column.title
	}
	fmt.Fprintln(table, strings.Join(cells, "\t"))
	for _, row := range rows {
		for i, column := range columns {
			cells[i] = cell(column.cell(row))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}
