package hdfs

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/rolling"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/format/fileformat"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Sink, "README.md") }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func agentConfig(keys string) string {
	return `
sources.in = { type = "feed", channels = ["main"] }
channels.main = { type = "file" }
[sinks.out]
type = "hdfs"
channel = "main"
` + keys
}

// newSink returns a sink of text lines, for use without an agent.
func newSink(t *testing.T, path string) *sink {
	s := &sink{Keys: fileformat.Keys{Format: "text", Compression: "none"}, Config: rolling.Config{InUseSuffix: ".tmp"}, MaxOpenFiles: 8}
	must(t, s.Path.UnmarshalText([]byte(path)))
	return s
}

// silentServer takes connections and never answers.
func silentServer(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	return listener
}

func TestGivingUpHangsUp(t *testing.T) {
	namenode := silentServer(t)
	s := newSink(t, "hdfs://"+namenode.Addr().String()+"/logs")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opened := make(chan error)
	go func() { opened <- s.Open(ctx, pipeline.NewEnv("out", slog.New(slog.DiscardHandler))) }()

	conn, err := namenode.Accept()
	must(t, err)
	defer conn.Close()
	_, err = conn.Read(make([]byte, 1))
	must(t, err)
	cancel()
	if err := <-opened; !errors.Is(err, context.Canceled) {
		t.Errorf("Open returned %v", err)
	}
	must(t, conn.SetDeadline(time.Now().Add(usualTimeout/6)))
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the connection is still open")
	}
}
