package graph

import (
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"sync"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"rouse/internal/core"
	"rouse/internal/inflow"
)

const (
	plainJSON     = "application/json"
	responseJSON  = "application/graphql-response+json"
	multipartForm = "multipart/form-data"
	// maxErrors keeps the answer to a very wrong query short.
	maxErrors = 20
)

// httpTransport is GraphQL over HTTP. gqlgen's own transports read a body of any size, echo it in
// errors, and answer with statuses other than the specification's.
type httpTransport struct{ bodies *inflow.Budget }

func (httpTransport) Supports(*http.Request) bool { return true }

func (t httpTransport) Do(w http.ResponseWriter, r *http.Request, exec graphql.GraphExecutor) {
	params, release, code, err := t.read(w, r)
	defer release()
	if err != nil {
		refuse(w, r, code, err)
		return
	}
	operation, errs := exec.CreateOperationContext(r.Context(), params)
	if errs != nil {
		status := http.StatusOK
		if mediaType(r) == responseJSON {
			status = http.StatusBadRequest
		}
		respond(w, r, status, exec.DispatchError(graphql.WithOperationContext(r.Context(), operation), errs))
		return
	}
	switch kind := operation.Operation.Operation; {
	case r.Method == http.MethodGet && kind == ast.Mutation:
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, r, codeBadRequest, inflow.Refuse(http.StatusMethodNotAllowed, "GET takes no mutation; send this with POST"))
	case wantsEvents(r) && (kind == ast.Subscription || !strings.Contains(r.Header.Get("Accept"), "json")):
		// A stream must not keep its share of the bodies' budget.
		release()
		serveEvents(r.Context(), w, exec, operation)
	case kind == ast.Subscription:
		refuse(w, r, codeBadRequest, errors.New("a subscription needs a WebSocket, or the header Accept: "+eventStream))
	default:
		next, ctx := exec.DispatchOperation(r.Context(), operation)
		if response := next(ctx); response != nil {
			respond(w, r, http.StatusOK, response)
		}
	}
}

func wantsEvents(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), eventStream) }

// request is a request's parameters. monday.com's clients may send variables as a string.
type request struct {
	Query         string         `json:"query"`
	OperationName string         `json:"operationName"`
	Variables     any            `json:"variables"`
	Extensions    map[string]any `json:"extensions"`
}

// read gives a request's parameters. Their memory counts toward the budget until release.
func (t httpTransport) read(w http.ResponseWriter, r *http.Request) (_ *graphql.RawParams, release func(), _ core.Code, _ error) {
	var req request
	var uploads []upload
	release = func() {}
	content, options, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch {
	case r.Method == http.MethodGet:
		values := r.URL.Query()
		req.Query, req.OperationName = values.Get("query"), values.Get("operationName")
		if text := values.Get("variables"); text != "" {
			req.Variables = text
		}
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", "GET, POST")
		return nil, release, codeBadRequest, inflow.Refuse(http.StatusMethodNotAllowed, "send requests with POST")
	case content != plainJSON && content != multipartForm:
		return nil, release, codeBadRequest, inflow.Refuse(http.StatusUnsupportedMediaType, "set the header Content-Type: application/json")
	default:
		limit := int64(maxBody)
		if content == multipartForm {
			limit = maxMultipartBody
		}
		body, free, err := t.bodies.Read(w, r, limit)
		if err != nil {
			return nil, release, codeBadRequest, err
		}
		if release = sync.OnceFunc(free); content == multipartForm {
			if uploads, err = readMultipart(body, options["boundary"], &req); err != nil {
				return nil, release, codeBadRequest, fmt.Errorf("the multipart body cannot be read: %w", err)
			}
		} else if err := core.Decode(string(body), &req); err != nil {
			return nil, release, codeBadJSON, fmt.Errorf(`the body must be JSON such as {"query": "…", "variables": {}}: %w`, err)
		}
	}
	params, code, err := req.params(uploads)
	return params, release, code, err
}

func (req request) params(uploads []upload) (*graphql.RawParams, core.Code, error) {
	variables, err := core.ReadObject("", req.Variables)
	if err != nil {
		return nil, codeBadJSON, fmt.Errorf("variables %w", err)
	}
	if req.Query == "" {
		return nil, codeBadRequest, errors.New("the request has no query")
	}
	params := &graphql.RawParams{Query: req.Query, OperationName: req.OperationName, Variables: variables, Extensions: req.Extensions}
	for _, file := range uploads {
		if err := file.place(params); err != nil {
			return nil, codeBadRequest, err
		}
	}
	return params, "", nil
}

func mediaType(r *http.Request) string {
	if strings.Contains(r.Header.Get("Accept"), responseJSON) {
		return responseJSON
	}
	return plainJSON
}

// refuse answers a request that never became an operation: with 400, unless err is a refusal.
func refuse(w http.ResponseWriter, r *http.Request, code core.Code, err error) {
	status := http.StatusBadRequest
	if refusal, ok := errors.AsType[*inflow.Refusal](err); ok {
		status = refusal.SetHeaders(w)
	}
	respond(w, r, status, &graphql.Response{Errors: gqlerror.List{coded(code, "%v", err)}})
}

func respond(w http.ResponseWriter, r *http.Request, status int, response *graphql.Response) {
	w.Header().Set("Content-Type", mediaType(r)+"; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(encode(response))
}

// encode takes data as gqlgen made it, and leaves it out where nothing was executed.
func encode(response *graphql.Response) []byte {
	text, lead := make([]byte, 0, len(response.Data)+16), "{"
	if len(response.Errors) > 0 {
		errs, _ := json.Marshal(response.Errors[:min(len(response.Errors), maxErrors)])
		text, lead = append(append(text, `{"errors":`...), errs...), ","
	}
	if response.Data != nil {
		text = append(append(text, lead+`"data":`...), response.Data...)
	}
	return append(text, "}\n"...)
}
