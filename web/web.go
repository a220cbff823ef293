// Package web serves the web UI, whose build is committed in dist so that Go alone makes the binary.
package web

import (
	"embed"
	"io/fs"
	"net/http"

	"github.com/klauspost/compress/gzhttp"
)

//go:embed dist
var build embed.FS

// policy lets a page load nothing from another host, and run no script but the build's own.
// GraphiQL, dialogs and toasts add style elements.
const policy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' blob: data:; " +
	"font-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// sections are the first segments of the paths that src/App.tsx routes.
var sections = []string{"agents", "sessions", "triggers", "connectors", "events", "settings", "playground", "sign-in"}

// Register adds the pages and their assets to mux. They need no token; their data does.
func Register(mux *http.ServeMux) {
	page := serve("no-cache", func(*http.Request) string { return "dist/index.html" })
	mux.Handle("GET /{$}", page)
	for _, section := range sections {
		mux.Handle("GET /"+section, page)
		mux.Handle("GET /"+section+"/", page)
	}
	// An asset's name holds its content's hash.
	mux.Handle("GET /assets/{name}", serve("public, max-age=31536000, immutable", func(r *http.Request) string { return "dist/assets/" + r.PathValue("name") }))
}

func serve(cacheControl string, file func(*http.Request) string) http.Handler {
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !fs.ValidPath(file(r)) {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Cache-Control", cacheControl)
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		http.ServeFileFS(w, r, build, file(r))
	}))
}
