package core

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Code classes an error for API clients. The names are monday.com's.
type Code string

// The error codes.
const (
	CodeInvalid   Code = "InvalidArgumentException"
	CodeNotFound  Code = "ResourceNotFoundException"
	CodeForbidden Code = "UserUnauthorizedException"
	// These are Rouse's own.
	CodeUpstream    Code = "UpstreamException"
	CodeUnavailable Code = "ServiceUnavailable"
	CodeInternal    Code = "InternalServerError"
)

// Error is a failure that the caller can act on. Its message is safe to show and says what would be right.
type Error struct {
	Code    Code
	Field   string
	Message string
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Message
	}
	return e.Field + ": " + e.Message
}

// Invalid reports a wrong value in field.
func Invalid(field, format string, args ...any) error {
	return &Error{CodeInvalid, field, fmt.Sprintf(format, args...)}
}

// NotFound reports that field names nothing.
func NotFound(field, format string, args ...any) error {
	return &Error{CodeNotFound, field, fmt.Sprintf(format, args...)}
}

// Forbidden reports that the caller may not do this.
func Forbidden(format string, args ...any) error {
	return &Error{CodeForbidden, "", fmt.Sprintf(format, args...)}
}

// Upstream reports that a provider or a tool server failed the caller.
func Upstream(format string, args ...any) error {
	return &Error{CodeUpstream, "", fmt.Sprintf(format, args...)}
}

// ErrUnavailable marks work that could not be stored just now, and may be sent again.
var ErrUnavailable = errors.New("the database cannot take writes just now")

// Closest gives the known word that a mistyped one most likely meant, or "".
func Closest(word string, known []string) string {
	word = strings.ToLower(Clip(word, 100))
	best, least := "", len(word)/3+2
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); d < least {
			best, least = candidate, d
		}
	}
	return best
}
