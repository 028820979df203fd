package servers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary stand in for a server.
func TestMain(m *testing.M) {
	port, _ := strconv.Atoi(os.Getenv("STAND_IN_PORT"))
	switch os.Getenv("STAND_IN") {
	case "":
		m.Run()
	case "listener":
		listener, err := net.Listen("tcp", loopback(port))
		if err != nil {
			panic(err)
		}
		defer listener.Close()
		fmt.Println("ready")
		time.Sleep(2 * patience)
	case "launcher":
		if err := standIn("listener", port).start(context.Background(), "."); err != nil {
			panic(err)
		}
		fmt.Println("ready")
		time.Sleep(2 * patience)
	case "broken":
		fmt.Println("first line" + strings.Repeat("\nnoise", tailLines))
		fmt.Fprintln(os.Stderr, "no such setting")
		os.Exit(3)
	}
}

func standIn(role string, port int) *process {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return &process{
		name:  role,
		args:  []string{self},
		env:   []string{"STAND_IN=" + role, fmt.Sprint("STAND_IN_PORT=", port)},
		ports: []int{port},
		ready: logged("ready"),
	}
}

// launchStandIn starts a server whose only process is p.
func launchStandIn(ctx context.Context, t *testing.T, p *process) (*server, error) {
	s := &server{processes: []*process{p}}
	t.Cleanup(func() { must(t, s.Close()) })
	return s, s.launch(ctx, p.name, func() error { return nil })
}

func TestRestartUsesTheSamePort(t *testing.T) {
	port := newPort(t)
	s, err := launchStandIn(t.Context(), t, standIn("listener", port))
	must(t, err)
	for _, end := range []func() error{s.Stop, s.Kill} {
		restart(t, s, end)
		if checkFree(port) == nil {
			t.Fatal("nothing listens after the restart")
		}
	}
}

func TestEarlyExitShowsTheEndOfTheLog(t *testing.T) {
	s, err := launchStandIn(t.Context(), t, standIn("broken", newPort(t)))
	got := fmt.Sprint(err)
	if !strings.Contains(got, "exit status 3") || !strings.Contains(got, "no such setting") || strings.Contains(got, "first line") {
		t.Errorf("want the exit status and the end of the log, got: %s", got)
	}
	if exists(s.dir) {
		t.Errorf("%s was left behind", s.dir)
	}
}

func TestTakenPortIsRefused(t *testing.T) {
	port := newPort(t)
	listener, err := net.Listen("tcp", loopback(port))
	must(t, err)
	defer listener.Close()
	p := standIn("listener", port)
	p.ready = func(context.Context, string) error { return nil } // as if the port's owner had answered
	if _, err := launchStandIn(t.Context(), t, p); !strings.Contains(fmt.Sprint(err), loopback(port)) {
		t.Errorf("want an error that names the port, got: %v", err)
	}
}

func TestGivingUpEndsTheProcess(t *testing.T) {
	port := newPort(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p := standIn("listener", port)
	p.ready = func(_ context.Context, log string) error {
		if log != "" {
			cancel()
		}
		return errors.New("still warming up")
	}
	_, err := launchStandIn(ctx, t, p)
	if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "still warming up") {
		t.Errorf("want the cancellation and the probe's reason, got: %v", err)
	}
	must(t, checkFree(port))
}

func TestNoPortIsGivenTwice(t *testing.T) {
	seen := map[int]bool{}
	for range 200 { // enough that chance alone would repeat one
		port := newPort(t)
		if seen[port] {
			t.Fatalf("port %d was given twice", port)
		}
		seen[port] = true
	}
}

// restart ends s, checks that its ports are released, and starts it again.
func restart(t *testing.T, s *server, end func() error) {
	t.Helper()
	must(t, end())
	for _, p := range s.processes {
		for _, port := range p.ports {
			must(t, checkFree(port))
		}
	}
	must(t, s.Start(t.Context()))
}

func newPort(t *testing.T) int {
	t.Helper()
	port, err := freePort()
	must(t, err)
	return port
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
