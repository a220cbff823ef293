package graph

import (
	"net/http"

	"rouse/internal/core"
	"rouse/internal/manage"
)

// ServeImage gives the stored image that the request's {id} names.
func (h *Handler) ServeImage(w http.ResponseWriter, r *http.Request) {
	if r = h.admit(w, r); r == nil {
		return
	}
	switch image, err := manage.Lookup[core.Attachment](h.service.Read(r.Context()), r.PathValue("id")); {
	case err != nil:
		http.Error(w, h.conceal(r.Context(), err).Error(), http.StatusInternalServerError)
	case image == nil:
		http.NotFound(w, r)
	default:
		w.Header().Set("Content-Type", image.MediaType)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Vary", "Cookie, Authorization, Origin")
		w.Header().Set("Cache-Control", "private, max-age=3600")
		_, _ = w.Write(image.Data)
	}
}
