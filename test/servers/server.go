// Package servers runs real servers for tests, on loopback and in temporary
// directories. On Linux none outlives the process that started it.
//
// It needs a JDK and Maven on PATH. A server's code is fetched on first use
// and kept in the user's cache directory.
//
// A test that needs only a plain Kafka, Elasticsearch or HDFS shares it with the
// rest of the run, through [Use]. One that stops, freezes, secures or
// reconfigures a server starts its own, with [ForTest].
package servers

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"syscall"
	"testing"
)

// ForTest starts a server that is closed when the test ends, or fails the test:
//
//	kafka := servers.ForTest(t, servers.StartKafka, servers.KafkaConfig{})
func ForTest[C any, S io.Closer](t testing.TB, start func(context.Context, C) (S, error), config C) S {
	t.Helper()
	s, err := start(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// server is what every kind of server shares: a directory, and the processes
// that work in it. Its methods are for one goroutine at a time.
type server struct {
	dir       string
	processes []*process // in starting order
	// borrowed is set if another process runs the server. Then it has neither a directory nor processes here.
	borrowed bool
}

// launch makes the server's directory, lets prepare fill it and list the
// processes, and starts them. It leaves nothing behind if that fails.
func (s *server) launch(ctx context.Context, name string, prepare func() error) (err error) {
	if s.dir, err = os.MkdirTemp("", "sluice-"+name+"-"); err != nil {
		return err
	}
	if err = prepare(); err == nil {
		err = s.Start(ctx)
	}
	if err != nil {
		return errors.Join(err, s.Close())
	}
	return nil
}

// Start brings a stopped or killed server back on the same ports and data, and
// returns once it is ready. A running server is left as it is. The context
// bounds the wait, not the server's life.
func (s *server) Start(ctx context.Context) error {
	for _, p := range s.processes {
		if err := p.start(ctx, s.dir); err != nil {
			return err
		}
	}
	return nil
}

// Stop shuts the server down cleanly and returns once it is gone.
func (s *server) Stop() error { return s.end(syscall.SIGTERM) }

// Kill ends the server as a crash would and returns once it is gone.
func (s *server) Kill() error { return s.end(syscall.SIGKILL) }

// Close kills the server and deletes its data. A shared server runs on for its other users.
func (s *server) Close() error {
	if s.borrowed {
		return nil
	}
	return errors.Join(s.Kill(), os.RemoveAll(s.dir))
}

func (s *server) end(signal syscall.Signal) error {
	if s.borrowed {
		return errShared
	}
	var errs []error
	for _, p := range slices.Backward(s.processes) {
		errs = append(errs, p.end(signal))
	}
	return errors.Join(errs...)
}
