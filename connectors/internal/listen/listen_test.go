package listen

import (
	"context"
	"log/slog"
	"net"
	"net/netip"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

func TestAnAddressWithNoHostIsLoopback(t *testing.T) {
	for given, want := range map[string]string{
		"5140": "127.0.0.1:5140", ":5140": "127.0.0.1:5140", "0.0.0.0:5140": "0.0.0.0:5140", "[::1]:5140": "[::1]:5140",
		"": "", "localhost": "", "::1": "", "host:70000": "", "http://host:80": "",
	} {
		c := Config{Listen: given}
		if err := c.Check(pipeline.Env{}); (err != nil) != (want == "") || err == nil && c.Listen != want {
			t.Errorf("%q: got %q, %v", given, c.Listen, err)
		}
	}
}

// tally is a pipeline that always has room.
type tally struct {
	pipeline.Intake
	sent, lost atomic.Int64
}

func (*tally) BatchSize() pipeline.Size    { return pipeline.Size{Events: 1 << 20, Bytes: 1 << 20} }
func (n *tally) Lose(events int, _ string) { n.lost.Add(int64(events)) }
func (n *tally) Send(b *pipeline.Batch) error {
	n.sent.Add(int64(b.Len()))
	return nil
}

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestWhatTheKernelDropsIsCountedAndWhatItHoldsAtAStopIsRead(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux counts its drops")
	}
	ctx, stop := context.WithCancel(t.Context())
	in := new(tally)
	log := make(logLines, 10)
	ended := make(chan error, 1)
	go func() {
		env := pipeline.NewEnv("in", slog.New(slog.NewTextHandler(log, nil)))
		ended <- Datagrams(ctx, env, in, "127.0.0.1:0", func(b *pipeline.Batch, data []byte, _ netip.Addr) {
			<-ctx.Done()
			b.Add(data[:1])
		})
	}()
	conn, err := net.Dial("udp", regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(<-log))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	const count = 400 // several times what the buffer holds
	for range count {
		if _, err := conn.Write([]byte(strings.Repeat("x", 60_000))); err != nil {
			t.Fatal(err)
		}
	}
	stop()
	err = <-ended
	sent := in.sent.Load()
	lost := in.lost.Load()
	if err != nil || sent < 2 || lost == 0 || sent+lost != count {
		t.Errorf("%d sent and %d lost of %d: %v", sent, lost, count, err)
	}
}
