package graph

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime/multipart"

	"github.com/99designs/gqlgen/graphql"

	"rouse/internal/core"
)

const maxParts = 64

// upload is a file, and the variable that it is for.
type upload struct {
	file graphql.Upload
	path string
}

// readMultipart reads a request of the GraphQL multipart request specification into req.
func readMultipart(body []byte, boundary string, req *request) ([]upload, error) {
	reader := multipart.NewReader(bytes.NewReader(body), boundary)
	parts, names := map[string][]byte{}, map[string]string{}
	for count := 0; ; count++ {
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if count == maxParts {
			return nil, fmt.Errorf("it has more than %d parts", maxParts)
		}
		names[part.FormName()] = part.FileName()
		if parts[part.FormName()], err = io.ReadAll(part); err != nil {
			return nil, err
		}
	}
	if len(parts["operations"]) > maxBody {
		return nil, fmt.Errorf("its part operations is larger than %d MB", maxBody>>20)
	}
	if err := core.Decode(string(parts["operations"]), req); err != nil {
		return nil, fmt.Errorf("its part operations must hold the request as JSON: %w", err)
	}
	var places map[string][]string
	if err := core.Decode(string(parts["map"]), &places); err != nil {
		return nil, fmt.Errorf(`its part map must look like {"0": ["variables.images.0"]}: %w`, err)
	}
	var uploads []upload
	bytesPlaced := 0
	for key, paths := range places {
		data, sent := parts[key]
		if !sent {
			return nil, fmt.Errorf("its map names the part %q, which is missing", core.Clip(key, 80))
		}
		for _, path := range paths {
			// Each use of a file is read anew.
			if bytesPlaced += len(data); bytesPlaced > maxMultipartBody || len(uploads) == maxParts {
				return nil, errors.New("its map uses files too many times")
			}
			uploads = append(uploads, upload{graphql.Upload{File: bytes.NewReader(data), Filename: names[key], Size: int64(len(data))}, path})
		}
	}
	return uploads, nil
}

// place puts a file among the variables. gqlgen panics on a path that leads nowhere.
func (u upload) place(params *graphql.RawParams) (err error) {
	defer func() {
		if recover() != nil || err != nil {
			err = fmt.Errorf("the map's path %q is not among the variables; give it a null there", core.Clip(u.path, 80))
		}
	}()
	if fault := params.AddUpload(u.file, "", u.path); fault != nil {
		return fault
	}
	return nil
}
