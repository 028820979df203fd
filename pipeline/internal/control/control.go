// Package control is the Unix socket through which commands reach a running agent. Whatever shows payloads or
// changes state goes through it, since only the agent's user can open it.
package control

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/sluice-stream/sluice/pipeline/internal/disk"
)

const (
	maxRequestBytes = 1 << 20
	maxSocketPath   = 100 // kernels allow 104 to 108 bytes
)

// ErrNotRunning means that no agent listens in the data directory.
var ErrNotRunning = errors.New("the agent is not running")

// withSocketPath calls use with a path to the socket that is short enough for the kernel.
func withSocketPath(dataDir string, use func(path string) error) error {
	dir := filepath.Join(dataDir, "control")
	if len(dir)+len("/socket") > maxSocketPath {
		temporary, err := os.MkdirTemp("", "sluice")
		if err != nil {
			return err
		}
		defer os.RemoveAll(temporary)
		link := filepath.Join(temporary, "l")
		if err := os.Symlink(dir, link); err != nil {
			return err
		}
		dir = link
	}
	return use(filepath.Join(dir, "socket"))
}

// Server answers calls. The zero value has no handlers.
type Server struct{ mux http.ServeMux }

// Handle adds a call. Its request and reply travel as JSON.
func Handle[Request, Reply any](s *Server, name string, handle func(context.Context, Request) (Reply, error)) {
	HandleWithProgress(s, name, func(ctx context.Context, request Request, _ func(Reply) error) (Reply, error) {
		return handle(ctx, request)
	})
}

// HandleStream adds a call that sends any number of replies.
func HandleStream[Request, Reply any](
	s *Server, name string, handle func(ctx context.Context, request Request, send func(Reply) error) error,
) {
	HandleWithProgress(s, name, func(ctx context.Context, request Request, send func(Reply) error) (none Reply, err error) {
		return none, handle(ctx, request, send)
	})
}

// HandleWithProgress adds a call that may send replies before the one that it returns.
func HandleWithProgress[Request, Reply any](
	s *Server, name string, handle func(ctx context.Context, request Request, send func(Reply) error) (Reply, error),
) {
	s.mux.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) {
		var request Request
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
		if err == nil {
			err = json.Unmarshal(body, &request)
		}
		stream := http.NewResponseController(w)
		encoder := json.NewEncoder(w)
		// A caller that has stopped reading must not keep the agent from stopping.
		defer context.AfterFunc(r.Context(), func() { _ = stream.SetWriteDeadline(time.Now().Add(time.Second)) })()
		var answer envelope[Reply]
		if err == nil {
			answer.Reply, err = handle(r.Context(), request, func(reply Reply) error {
				return errors.Join(encoder.Encode(envelope[Reply]{Reply: reply, More: true}), stream.Flush())
			})
		}
		if err != nil {
			answer.Error = err.Error()
		}
		_ = encoder.Encode(answer) // fails only if the caller has gone
	})
}

type envelope[Reply any] struct {
	Reply Reply
	Error string
	More  bool
}

// Listening reports whether the socket of a data directory is in place.
func Listening(dataDir string) bool {
	_, err := os.Lstat(filepath.Join(dataDir, "control", "socket"))
	return err == nil
}

// Start listens in a data directory that the caller has locked. stop cancels the calls, and waits for them.
func (s *Server) Start(dataDir string) (stop func(), err error) {
	dir := filepath.Join(dataDir, "control")
	if err := errors.Join(os.RemoveAll(dir), disk.OS.MakeDir(dir)); err != nil {
		return nil, err
	}
	var listener *net.UnixListener
	if err := withSocketPath(dataDir, func(path string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path})
		return err
	}); err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)

	ctx, cancel := context.WithCancel(context.Background())
	server := &http.Server{
		Handler:           &s.mux,
		ReadHeaderTimeout: time.Second,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	served := make(chan error)
	go func() { served <- server.Serve(listener) }()
	return func() {
		cancel()
		_ = server.Shutdown(context.Background())
		<-served
		_ = os.RemoveAll(dir)
	}, nil
}
