//go:build integration

package tiers

import (
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"net"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sluice-stream/sluice/connectors/avro"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	sluice "github.com/sluice-stream/sluice/test/internal/binary"
)

func TestMain(m *testing.M) { sluice.Main(m) }

func awaitAddress(t *testing.T, log func() string) string {
	listening := regexp.MustCompile(`listening.*address=(\S+)`)
	agenttest.Eventually(t, "an agent listens", func() bool { return listening.MatchString(log()) })
	return listening.FindStringSubmatch(log())[1]
}

// loseAnswers returns an address that leads to an avro source, and passes back only the answer to the handshake.
func loseAnswers(t *testing.T, source string) (address string, lost *atomic.Bool) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	lost = new(atomic.Bool)
	relay := func(sink net.Conn) {
		defer sink.Close()
		if lost.Load() { // the source is about to die, and its port may go to another program
			return
		}
		conn, err := net.Dial("tcp", source)
		if err != nil {
			return
		}
		defer conn.Close()
		go func() { _, _ = io.Copy(conn, sink) }()
		var head [12]byte // of a frame with one buffer; it ends with that buffer's length
		if _, err := io.ReadFull(io.TeeReader(conn, sink), head[:]); err == nil {
			_, _ = io.CopyN(sink, conn, int64(binary.BigEndian.Uint32(head[8:])))
			for _, err := conn.Read(head[:]); err == nil; _, err = conn.Read(head[:]) {
				lost.Store(true)
			}
		}
	}
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go relay(conn)
		}
	}()
	return l.Addr().String(), lost
}

// The example's collectors also forward to a last tier, where ids can be seen. One dies having stored events
// that it has not answered for, so there are always repeats.
func TestRepeatsAfterACollectorDiesCarryTheSameIDs(t *testing.T) {
	last := agenttest.Start(t, agenttest.Setup{Components: []pipeline.Definition{avro.Source}, Config: `
		sources.in = { type = "avro", listen = "127.0.0.1:0", channels = "c" }
		channels.c.type = "memory"
		sinks.out = { type = "capture", channel = "c" }`})
	s := sluice.Example(t, "tiers")
	collector := regexp.MustCompile(`(?s)\[sinks\..*`).ReplaceAllString(s.Read(t, "collector.toml"), "")
	s.Append(t, "forward.toml", collector+fmt.Sprintf(`[sinks.next]
		type = "avro"
		channel = "queue"
		address = %q`, awaitAddress(t, last.Log)))
	as := func(host string, env ...string) sluice.Shell {
		return sluice.Shell{Dir: s.Dir, Env: append(env, "HOST="+host, "LISTEN=0")}
	}

	doomed := as("collector-1").Start(t, "run", "forward.toml")
	survivor := as("collector-2").Start(t, "run", "forward.toml")
	first, held := loseAnswers(t, awaitAddress(t, doomed.Stderr))
	as("edge-1", "COLLECTOR_1="+first, "COLLECTOR_2="+awaitAddress(t, survivor.Stderr)).Start(t, "run", "edge.toml")

	// Either collector may get the next batch, so lines are added until the doomed one holds some.
	want := sluice.Lines(s.Read(t, "edge-1/logs/access.log"))
	for last.Await("out", len(want)); !held.Load(); last.Await("out", len(want)) {
		want = append(want, fmt.Sprint("line ", len(want)))
		s.Append(t, "edge-1/logs/access.log", want[len(want)-1]+"\n")
	}
	doomed.Kill()

	events := last.Await("out", len(want)+1)
	bodies := map[pipeline.ID]string{}
	for _, e := range events {
		bodies[e.ID] = e.Body
	}
	sluice.SameLines(t, "one body for each id", slices.Sorted(maps.Values(bodies)), slices.Sorted(slices.Values(want)))
}
