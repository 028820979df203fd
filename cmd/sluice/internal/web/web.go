// Package web is the read-only page at the monitoring address. It shows no payloads.
package web

import (
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"time"

	"github.com/sluice-stream/sluice/pipeline/agent"
)

//go:embed page
var embedded embed.FS

// policy lets the page load its own files and nothing else, and makes the browser refuse to turn a string into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// staleAfter is the age at which a sample no longer passes for the present.
const staleAfter = 5 * time.Second

// Page serves the page. So that a visitor finds a history, it calls status every second for as long as the handler
// is reachable; a request never calls it.
func Page(status func() agent.Status) http.Handler {
	past := record(status)
	files, _ := fs.Sub(embedded, "page") // the name is valid

	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.HandleFunc("GET /view.json", func(w http.ResponseWriter, _ *http.Request) {
		latest := past.latest.Load()
		if time.Since(latest.taken) > staleAfter {
			http.Error(w, "the agent does not give its status", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(latest) // fails only when the visitor has gone
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}
