// Package control is the Unix socket through which commands reach a running agent. Whatever shows payloads or
// changes state goes through it, since only the agent's user can open it.
package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	maxRequestBytes = 1 << 20
	maxSocketPath   = 100 // kernels allow 104 to 108 bytes
)

// ErrNotRunning means that no agent listens in the data directory.
var ErrNotRunning = errors.New("the agent is not running")

// reach calls use with a path to the socket that is short enough for the kernel.
func reach(dataDir string, use func(path string) error) error {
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
	s.mux.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) {
		var request Request
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
		if err == nil {
			err = json.Unmarshal(body, &request)
		}
		var answer envelope[Reply]
		if err == nil {
			answer.Reply, err = handle(r.Context(), request)
		}
		if err != nil {
			answer.Error = err.Error()
		}
		_ = json.NewEncoder(w).Encode(answer) // fails only if the caller has gone
	})
}

type envelope[Reply any] struct {
	Reply Reply
	Error string
}

// Start listens in a data directory that the caller has locked. stop cancels the calls, and waits for them.
func (s *Server) Start(dataDir string) (stop func(), err error) {
	dir := filepath.Join(dataDir, "control")
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return nil, err
	}
	var listener *net.UnixListener
	if err := reach(dataDir, func(path string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path})
		return err
	}); err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)

	ctx, cancel := context.WithCancel(context.Background())
	server := &http.Server{Handler: &s.mux, ReadHeaderTimeout: time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	served := make(chan error)
	go func() { served <- server.Serve(listener) }()
	return func() {
		cancel()
		_ = server.Shutdown(context.Background())
		<-served
		_ = os.RemoveAll(dir)
	}, nil
}

// Call calls the agent that runs in a data directory. A failed call may still have a reply.
func Call[Reply any](ctx context.Context, dataDir, name string, request any) (Reply, error) {
	var answer envelope[Reply]
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (conn net.Conn, err error) {
		err = reach(dataDir, func(path string) (err error) {
			conn, err = new(net.Dialer).DialContext(ctx, "unix", path)
			return err
		})
		if errors.Is(err, os.ErrPermission) {
			return nil, fmt.Errorf("only the agent's user may do this: %w", err)
		} else if err != nil {
			return nil, ErrNotRunning
		}
		return conn, nil
	}}
	body, err := json.Marshal(request)
	if err != nil {
		return answer.Reply, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://agent/"+name, bytes.NewReader(body))
	if err != nil {
		return answer.Reply, err
	}
	response, err := transport.RoundTrip(post)
	if err != nil {
		return answer.Reply, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return answer.Reply, fmt.Errorf("the running agent is a release that cannot %s", strings.ReplaceAll(name, "_", " "))
	}
	if err = json.NewDecoder(response.Body).Decode(&answer); err == nil && answer.Error != "" {
		err = errors.New(answer.Error)
	}
	return answer.Reply, err
}
