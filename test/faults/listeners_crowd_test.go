//go:build integration

package faults

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	sluice "github.com/sluice-stream/sluice/test/internal/binary"
)

// sender speaks one source's protocol.
type sender struct {
	keys string
	// encode returns the bytes that carry one event.
	encode func(body string, first bool) string
	// accepted reads an answer. It is nil if the sender does not wait for one.
	accepted func(*bufio.Reader) (bool, error)
}

var senders = map[string]sender{
	"syslog": {encode: func(body string, _ bool) string { return syslogPrefix + body + "\n" }},
	"netcat": {
		encode: func(body string, _ bool) string { return body + "\n" },
		accepted: func(r *bufio.Reader) (bool, error) {
			reply, err := r.ReadString('\n')
			return reply == "OK\n", err
		},
	},
	"http": {
		keys:   `format = "lines"`,
		encode: func(body string, _ bool) string { return httpRequest(body) },
		accepted: func(r *bufio.Reader) (bool, error) {
			response, err := http.ReadResponse(r, nil)
			if err != nil {
				return false, err
			}
			return response.StatusCode == 200, response.Body.Close()
		},
	},
	"avro": {
		encode: func(body string, first bool) string { return avroCall(first, "\x00"+avroText(body)) },
		accepted: func(r *bufio.Reader) (bool, error) {
			answer, err := readFrame(r, 12)
			return strings.HasSuffix(answer, "\x00\x00\x00"), err
		},
	},
	"thrift": {
		encode: func(body string, _ bool) string { return thriftCall(body) },
		accepted: func(r *bufio.Reader) (bool, error) {
			const statusOK = "append\x05\x00\x00"
			answer, err := readFrame(r, 4)
			return strings.Contains(answer, statusOK), err
		},
	},
}

// send sends each body until it is accepted. It calls written after the first write.
func (s sender) send(conn net.Conn, bodies []string, written func()) error {
	answers := bufio.NewReaderSize(conn, 256)
	for sent := 0; len(bodies) > 0; sent++ {
		_, err := io.WriteString(conn, s.encode(bodies[0], sent == 0))
		if sent == 0 {
			written()
		}
		accepted := true
		if err == nil && s.accepted != nil {
			accepted, err = s.accepted(answers)
		}
		if err != nil {
			return err
		}
		if accepted {
			bodies = bodies[1:]
		}
	}
	return nil
}

// sendFromMany sends events over so many connections, which all begin while the agent is frozen. It fails as
// soon as the agent has used more processor time for them than the limit.
func sendFromMany(t *testing.T, kind string, connections, events int, limit time.Duration) {
	t.Helper()
	sender := senders[kind]
	a := startListening(t, kind, sender.keys)
	before := a.sockets()
	var conns []net.Conn
	for range connections {
		conns = append(conns, a.dial(""))
	}
	a.Until("it accepts them", func() bool { return a.sockets() >= before+connections })

	a.pause()
	began := a.cpu()
	want := paddedBodies("event", events)
	each := events / connections
	var written, finished sync.WaitGroup
	defer finished.Wait()
	defer a.Kill() // which ends the senders after a failure
	written.Add(connections)
	for i, conn := range conns {
		finished.Go(func() {
			defer conn.Close()
			_ = sender.send(conn, want[i*each:][:each], written.Done) // what arrives is what counts
		})
	}
	written.Wait()
	a.Signal(syscall.SIGCONT)

	a.Until(fmt.Sprint(events, " events are printed"), func() bool {
		if a.cpu()-began > limit {
			t.Fatalf("%d connections took over %v of processor time for %d events", connections, limit, strings.Count(a.Stdout(), "\n"))
		}
		return len(a.Stdout()) >= events*(len(want[0])+1)
	})
	finished.Wait()
	a.stopAndWant(want)
}

// It is not parallel, so that the test's own process holds only one crowd at a time.
func TestEveryListenerRecoversFromAPauseWithThousandsOfConnections(t *testing.T) {
	// A healthy listener takes under a quarter of this.
	const limit = 5 * time.Second
	divisor := 1
	if sluice.Race() { // each event then takes ten times as long
		divisor = 10
	}
	for kind, events := range map[string]int{"syslog": 100_000, "netcat": 16_000, "http": 12_000, "avro": 16_000, "thrift": 16_000} {
		t.Run(kind, func(t *testing.T) { sendFromMany(t, kind, 4000/divisor, events/divisor, limit) })
	}
}
