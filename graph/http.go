package graph

import (
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"rouse/graph/scalar"
	"rouse/internal/core"
	"rouse/internal/inflow"
)

const (
	plainJSON    = "application/json"
	responseJSON = "application/graphql-response+json"
	// maxErrors keeps the answer to a very wrong query short.
	maxErrors = 20
)

// httpTransport is GraphQL over HTTP. gqlgen's own transports read a body of any size, echo it in
// errors, and answer with statuses other than the specification's.
type httpTransport struct{ bodies *inflow.Budget }

func (httpTransport) Supports(*http.Request) bool { return true }

func (t httpTransport) Do(w http.ResponseWriter, r *http.Request, exec graphql.GraphExecutor) {
	params, code, err := t.read(w, r)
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
	if r.Method == http.MethodGet && operation.Operation.Operation != ast.Query {
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, r, codeBadRequest, inflow.Refuse(http.StatusMethodNotAllowed, "GET takes only queries; send this with POST"))
		return
	}
	next, ctx := exec.DispatchOperation(r.Context(), operation)
	if response := next(ctx); response != nil {
		respond(w, r, http.StatusOK, response)
	}
}

// request is a request's parameters. monday.com's clients may send variables as a string.
type request struct {
	Query         string         `json:"query"`
	OperationName string         `json:"operationName"`
	Variables     any            `json:"variables"`
	Extensions    map[string]any `json:"extensions"`
}

func (t httpTransport) read(w http.ResponseWriter, r *http.Request) (*graphql.RawParams, core.Code, error) {
	var req request
	switch content, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); {
	case r.Method == http.MethodGet:
		values := r.URL.Query()
		req.Query, req.OperationName = values.Get("query"), values.Get("operationName")
		if text := values.Get("variables"); text != "" {
			req.Variables = text
		}
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", "GET, POST")
		return nil, codeBadRequest, inflow.Refuse(http.StatusMethodNotAllowed, "send requests with POST")
	case content != plainJSON:
		return nil, codeBadRequest, inflow.Refuse(http.StatusUnsupportedMediaType, "set the header Content-Type: application/json")
	default:
		body, release, err := t.bodies.Read(w, r, maxBody)
		if err != nil {
			return nil, codeBadRequest, err
		}
		defer release()
		if err := scalar.Decode(string(body), &req); err != nil {
			return nil, codeBadJSON, errors.New(`the body must be JSON such as {"query": "…", "variables": {}}: ` + err.Error())
		}
	}
	variables, err := scalar.UnmarshalObject(req.Variables)
	if err != nil {
		return nil, codeBadJSON, errors.New("variables " + err.Error())
	}
	if req.Query == "" {
		return nil, codeBadRequest, errors.New("the request has no query")
	}
	return &graphql.RawParams{Query: req.Query, OperationName: req.OperationName, Variables: variables, Extensions: req.Extensions}, "", nil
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

// respond writes data as gqlgen made it, and leaves it out where nothing was executed.
func respond(w http.ResponseWriter, r *http.Request, status int, response *graphql.Response) {
	w.Header().Set("Content-Type", mediaType(r)+"; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	parts, lead := [][]byte{}, "{"
	if len(response.Errors) > 0 {
		errs, _ := json.Marshal(response.Errors[:min(len(response.Errors), maxErrors)])
		parts, lead = append(parts, []byte(`{"errors":`), errs), ","
	}
	if response.Data != nil {
		parts = append(parts, []byte(lead+`"data":`), response.Data)
	}
	for _, part := range append(parts, []byte("}\n")) {
		_, _ = w.Write(part)
	}
}
