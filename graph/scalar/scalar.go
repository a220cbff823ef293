// Package scalar reads and writes the API's scalars. A zero id, time or JSON text is null.
package scalar

import (
	"errors"
	"io"

	"github.com/99designs/gqlgen/graphql"

	"rouse/internal/core"
	"rouse/internal/cron"
	"rouse/internal/manage"
)

// errOutputOnly stands where gqlgen wants a reader for a type that no input has.
var errOutputOnly = errors.New("this form of the scalar is only for output")

// MarshalID writes an id as a string.
func MarshalID(id core.ID) graphql.Marshaler {
	if id == 0 {
		return graphql.Null
	}
	return graphql.MarshalString(id.String())
}

// UnmarshalID is unused: ids arrive as text, so that errors can quote them.
func UnmarshalID(any) (core.ID, error) { return 0, errOutputOnly }

// MarshalDate writes RFC 3339 in UTC.
func MarshalDate(t core.Time) graphql.Marshaler {
	if t == 0 {
		return graphql.Null
	}
	return graphql.MarshalString(t.String())
}

// UnmarshalDate reads a date as people write it. Without an offset it is in UTC.
func UnmarshalDate(value any) (core.Time, error) {
	text, ok := value.(string)
	if !ok {
		return 0, errors.New("must be a string such as 2030-01-31T09:00:00Z")
	}
	t, err := cron.ParseInstant(text, "")
	return core.At(t), err
}

// MarshalJSON writes text that is already JSON.
func MarshalJSON(text core.JSON) graphql.Marshaler {
	if text == "" {
		return graphql.Null
	}
	return graphql.WriterFunc(func(w io.Writer) { _, _ = io.WriteString(w, string(text)) })
}

// UnmarshalJSON is unused: input goes to the operations as it came, since they know which shape they take.
func UnmarshalJSON(any) (core.JSON, error) { return "", errOutputOnly }

// MarshalUpload is unused: files are only input.
func MarshalUpload(manage.Upload) graphql.Marshaler { return graphql.Null }

// UnmarshalUpload reads a file of a multipart request.
func UnmarshalUpload(value any) (manage.Upload, error) {
	upload, ok := value.(graphql.Upload)
	if !ok {
		return manage.Upload{}, errors.New("must be a file in a multipart request")
	}
	data, err := io.ReadAll(upload.File)
	return manage.Upload{Name: upload.Filename, Data: data}, err
}
