//go:build integration

package faults

import (
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// linePrefixes is what comes before the body, for each source whose senders only write.
var linePrefixes = map[string]string{"netcat": "", "syslog": syslogPrefix}

func TestNetcatGetsEveryLineOfASenderThatNeverReads(t *testing.T) {
	t.Parallel()
	a := startListening(t, "netcat", "")
	want := paddedBodies("line", 20_000)
	a.sendAndClose(framed("", want, "\n"))
	a.stopAndWant(want)
}

func TestNetcatGetsEveryLineOfABulkSenderThatStalls(t *testing.T) {
	t.Parallel()
	a := startListening(t, "netcat", "")
	want := paddedBodies("line", 21_000)
	a.sendAndClose(framed("", want[:1000], "\n"), framed("", want[1000:], "\n"))
	a.stopAndWant(want)
}

func TestSyslogTakesMessagesThatEndWithNUL(t *testing.T) {
	t.Parallel()
	a := startListening(t, "syslog", "")
	want := paddedBodies("message", 10_000)
	a.sendAndClose(framed(syslogPrefix, want, "\x00"))
	a.stopAndWant(want)
}

func TestAMessageAfterALongSilenceArrives(t *testing.T) {
	t.Parallel()
	for kind, start := range linePrefixes {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			a := startListening(t, kind, `idle_timeout = "50ms"`)
			conn := a.dial("")
			if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
				t.Fatalf("the timeout did not pass: %v", err)
			}
			a.write(conn, start+"at last\n")
			a.stopAndWant([]string{"at last"})
		})
	}
}

func TestWhatAConnectionPastTheLimitHasWrittenArrives(t *testing.T) {
	t.Parallel()
	for kind, start := range linePrefixes {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			a := startListening(t, kind, "max_connections = 1")
			a.dial(start + "first\n")
			a.awaitLines(1)
			a.dial(start + "second\n")
			a.AwaitLog("raise max_connections")
			a.dial(start + "third\n")
			a.stopAndWant([]string{"first", "second", "third"})
		})
	}
}

func TestAStopReadsWhatTCPSendersHaveWritten(t *testing.T) {
	t.Parallel()
	for kind, start := range linePrefixes {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			a := startListening(t, kind, "")
			open := a.dial(start + "first\n")
			a.awaitLines(1)
			a.pause()

			// Fill the kernel's buffers at both ends, and leave more connections in its queue.
			bodies := paddedBodies("buffered", 30_000)
			text := framed(start, bodies, "\n")
			_ = open.SetWriteDeadline(time.Now().Add(200 * time.Millisecond))
			written, _ := io.WriteString(open, text)
			queued := paddedBodies("queued", 200)
			for _, body := range queued {
				a.dial(start + body + "\n")
			}

			a.Signal(syscall.SIGTERM)
			a.Signal(syscall.SIGCONT)
			a.Wait()
			a.stopAndWant(slices.Concat([]string{"first"}, bodies[:strings.Count(text[:written], "\n")], queued))
		})
	}
}

func TestAStopReadsWhatWaitsInAUDPSocket(t *testing.T) {
	t.Parallel()
	for kind, start := range linePrefixes {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			a := startListening(t, kind, "protocol = 'udp'\nbatch_size = 1")
			a.pause()
			conn := a.dial("")
			want := paddedBodies("datagram", 200) // they fit the smallest buffer that Linux grants by default
			for _, body := range want {
				a.write(conn, start+body)
			}
			a.Signal(syscall.SIGTERM)
			a.Signal(syscall.SIGCONT)
			a.Wait()
			a.stopAndWant(want)
		})
	}
}

func TestUnfinishedMessagesShareALimitAndStillArriveWhole(t *testing.T) {
	t.Parallel()
	const total = 300 << 20
	for kind, size := range map[string]int{"netcat": 1_000_000, "syslog": 250_000} {
		t.Run(kind, func(t *testing.T) {
			a := startListening(t, kind, "")
			body := strings.Repeat("0123456789", size/10)
			var conns []net.Conn
			for range total / size {
				conns = append(conns, a.dial(linePrefixes[kind]+body))
			}
			a.Until("it has read them", func() bool { return a.figure("io", "rchar:") >= len(conns)*size })

			a.write(conns[0], "\n")
			a.write(conns[len(conns)-1], "\n")
			a.dial(linePrefixes[kind] + body + "\n")
			a.awaitLines(3)
			if a.Stdout() != strings.Repeat(body+"\n", 3) {
				t.Error("the messages did not arrive as they were sent")
			}
			wantPeakAtMost(t, a.Process, 250)
		})
	}
}
