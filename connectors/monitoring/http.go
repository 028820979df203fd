package monitoring

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/listen"
	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
)

const (
	maxHeaderBytes = 32 << 10
	// idleTimeout outlasts the usual intervals of scrapers, so that they keep their connections.
	idleTimeout = 2 * time.Minute
)

// HTTP returns the reporter of the key "listen". It serves /metrics, /metrics/prometheus, /healthz and /readyz.
// Unless page is nil, it is called each time the reporter starts, and its handler gets every other path.
func HTTP(page func(status func() agent.Status) http.Handler) func() agent.Reporter {
	return func() agent.Reporter { return &server{page: page} }
}

type server struct {
	Listen         string            `toml:"listen"`
	MaxConnections int               `toml:"max_connections" default:"128" min:"1"`
	RequestTimeout time.Duration     `toml:"request_timeout" default:"10s" min:"1ms"`
	TLS            *tlsconfig.Server `toml:"tls"`

	page   func(func() agent.Status) http.Handler
	socket listen.Config
}

func (s *server) Check(env pipeline.Env) error {
	if s.Listen == "" {
		return nil
	}
	s.socket = listen.Config{Listen: s.Listen, MaxConnections: s.MaxConnections, TLS: s.TLS}
	return s.socket.Check(env)
}

// Report serves HTTP/1 only, so that the limit on connections is also one on requests.
func (s *server) Report(ctx context.Context, env pipeline.Env, status func() agent.Status) error {
	if s.Listen == "" {
		return nil
	}
	listener, err := s.socket.Listener(ctx, env)
	if err != nil {
		return err
	}
	web := &http.Server{
		Handler:        s.routes(env, status),
		MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout:    s.RequestTimeout,
		WriteTimeout:   s.RequestTimeout,
		IdleTimeout:    idleTimeout,
		ErrorLog:       slog.NewLogLogger(env.Log.Handler(), slog.LevelWarn),
	}
	ended := make(chan error, 1)
	go func() { ended <- web.Serve(listener) }()
	select {
	case err = <-ended:
		err = fmt.Errorf("serve: %w", err)
	case <-ctx.Done():
		defer func() { <-ended }()
	}
	// No request changes anything, so none is worth delaying a stop for.
	return errors.Join(err, web.Close())
}

func (s *server) routes(env pipeline.Env, status func() agent.Status) http.HandlerFunc {
	scrape := prometheusHandler(env, status)
	var page http.Handler = http.HandlerFunc(notFound)
	if s.page != nil {
		page = s.page(status)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "this address is read-only; use GET", http.StatusMethodNotAllowed)
			return
		}
		switch strings.ToLower(r.URL.Path) { // as Flume does
		case "/metrics":
			w.Header().Set("Vary", "Accept")
			if fromScraper(r) {
				scrape.ServeHTTP(w, r)
			} else {
				serveFlume(w, status())
			}
		case "/metrics/prometheus":
			scrape.ServeHTTP(w, r)
		case "/healthz":
			now := status()
			serveVerdict(w, len(now.Problems) == 0, "unwell", now.Problems)
		case "/readyz":
			now := status()
			serveVerdict(w, now.Ready, "not ready", now.Problems)
		default:
			page.ServeHTTP(w, r)
		}
	}
}

func notFound(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "try /metrics, /metrics/prometheus, /healthz or /readyz", http.StatusNotFound)
}

// fromScraper reports whether the request names a format of Prometheus. A bare text/plain is not one: many HTTP
// libraries list it by default.
func fromScraper(r *http.Request) bool {
	for accepted := range strings.SplitSeq(strings.Join(r.Header.Values("Accept"), ","), ",") {
		format, params, _ := mime.ParseMediaType(accepted) // a malformed entry names no format
		if format == "application/openmetrics-text" || format == "application/vnd.google.protobuf" ||
			format == "text/plain" && params["version"] != "" {
			return true
		}
	}
	return false
}
