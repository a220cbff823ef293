// Package core holds Rouse's nouns, their states and its errors. It does no I/O.
package core

import (
	"database/sql"
	"database/sql/driver"
	"log/slog"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// ID names a stored thing. Zero means none and is stored as NULL.
type ID int64

// ParseID reads an id as clients send it. Text that cannot be an id gives false.
func ParseID(text string) (ID, bool) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || n <= 0 {
		return 0, false
	}
	return ID(n), true
}

func (id ID) String() string { return strconv.FormatInt(int64(id), 10) }

// Value implements driver.Valuer.
func (id ID) Value() (driver.Value, error) { return nullIfZero(int64(id)), nil }

// Scan implements sql.Scanner.
func (id *ID) Scan(src any) error { return scanNullable((*int64)(id), src) }

// Time is an instant in microseconds since 1970, which sorts alike on every database.
// Zero means none and is stored as NULL.
type Time int64

// Never is later than any instant.
const Never Time = 1<<63 - 1

// At converts from the standard library's time.
func At(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(t.UnixMicro())
}

// Std gives the instant in UTC.
func (t Time) Std() time.Time { return time.UnixMicro(int64(t)).UTC() }

// Add gives the instant d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Microseconds()) }

// Sub gives the time from earlier to t.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t-earlier) * time.Microsecond }

// String gives RFC 3339 in UTC, with fractions of a second only where there are any.
func (t Time) String() string { return t.Std().Format(time.RFC3339Nano) }

// Value implements driver.Valuer.
func (t Time) Value() (driver.Value, error) { return nullIfZero(int64(t)), nil }

// Scan implements sql.Scanner.
func (t *Time) Scan(src any) error { return scanNullable((*int64)(t), src) }

func nullIfZero(n int64) driver.Value {
	if n == 0 {
		return nil
	}
	return n
}

func scanNullable(dst *int64, src any) error {
	if n, ok := src.(int64); ok {
		*dst = n
		return nil
	}
	var n sql.NullInt64
	err := n.Scan(src)
	*dst = n.Int64
	return err
}

// Redacted stands wherever a secret was taken out.
const Redacted = "[redacted]"

// Secret is text that prints and logs as Redacted, and that the store encrypts.
type Secret string

func (Secret) String() string { return Redacted }

// LogValue implements slog.LogValuer.
func (Secret) LogValue() slog.Value { return slog.StringValue(Redacted) }

// CleanText replaces what PostgreSQL cannot keep in text: NUL and invalid UTF-8.
func CleanText(text string) string {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	return strings.ReplaceAll(text, "\x00", "\uFFFD")
}

// Clip shortens text to at most limit characters, the last of them an ellipsis.
func Clip(text string, limit int) string {
	count, cut := 0, 0
	for at := range text {
		if count++; count == limit {
			cut = at
		} else if count > limit {
			return text[:cut] + "…"
		}
	}
	return text
}
