package netcat

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/listen/listentest"
	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig"
	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig/tlstest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func TestSample(t *testing.T) { agenttest.CheckSample(t, Source, "README.md") }

// finish ends what conn sends, and returns the replies.
func finish(t *testing.T, conn net.Conn) reply {
	t.Helper()
	if err := conn.(*net.TCPConn).CloseWrite(); err != nil {
		t.Fatal(err)
	}
	replies, err := io.ReadAll(conn)
	if err != nil {
		t.Fatal(err)
	}
	return reply(replies)
}

func TestEachLineGetsItsReplyInOrder(t *testing.T) {
	for keys, want := range map[string]reply{
		"":                        stored + stored + tooLong + stored + tooLong + stored,
		"batch_size = 1":          stored + stored + tooLong + stored + tooLong + stored,
		"ack_every_event = false": "",
	} {
		a := listentest.Start(t, Source, "max_event_size = '5B'\npeer_header = 'ip'\n"+keys, "")
		if got := finish(t, a.Dial("\ufeffone\r\n\ntoo long\ntwo\nlonger\nth", "ree")); got != want {
			t.Errorf("%s: replies %q", keys, got)
		}
		got := a.Await("out", 3)
		if !slices.Equal(agenttest.Bodies(got), []string{"one", "two", "three"}) || got[2].Headers["ip"] != "127.0.0.1" || len(a.DeadLetters()) != 2 {
			t.Errorf("%s: got %+v and dead letters %+v", keys, got, a.DeadLetters())
		}
	}
}

func TestALineThatNoChannelCanHoldFailsAlone(t *testing.T) {
	a := listentest.Start(t, Source, "", `max_bytes = "4KiB"`)
	if got := finish(t, a.Dial("a\n"+strings.Repeat("x", 5000)+"\nb\n")); got != stored+tooLong+stored {
		t.Errorf("replies %q", got)
	}
	if got := agenttest.Bodies(a.Await("out", 2)); !slices.Equal(got, []string{"a", "b"}) || len(a.DeadLetters()) != 1 {
		t.Errorf("got %q and %d dead letters", got, len(a.DeadLetters()))
	}
}

func TestOKWaitsForRoomHoweverLongThatTakes(t *testing.T) {
	t.Parallel()
	a := listentest.Start(t, Source, "ack = 'committed'", "capacity = 1")
	resume := a.Stall()
	conn := a.Dial("a\n")
	if _, err := io.ReadFull(conn, make([]byte, len(stored))); err != nil {
		t.Fatal(err)
	}
	a.Write(conn, "b\n")
	_ = conn.SetReadDeadline(time.Now().Add(2500 * time.Millisecond)) // past the pipeline's first refusal
	if n, _ := conn.Read(make([]byte, 1)); n > 0 {
		t.Fatal("a reply came while the channel was full")
	}
	_ = conn.SetReadDeadline(time.Time{})
	resume()
	if got := finish(t, conn); got != stored || !slices.Equal(agenttest.Bodies(a.Await("out", 2)), []string{"a", "b"}) {
		t.Errorf("replies %q for %+v", got, a.Received("out"))
	}
}

func TestAStopDeadLettersAnUnfinishedLine(t *testing.T) {
	a := listentest.Start(t, Source, "", "")
	conn := a.Dial("whole\nhal")
	a.Await("out", 1)
	if err := a.Stop(); err != nil {
		t.Fatal(err)
	}
	replies, _ := io.ReadAll(conn)
	if letters := a.DeadLetters(); reply(replies) != stored || len(letters) != 1 || letters[0].Body != "hal" || a.CutLetters() != 1 {
		t.Errorf("replies %q and dead letters %+v", replies, letters)
	}
}

func TestEachLineOfADatagramIsAnEvent(t *testing.T) {
	a := listentest.Start(t, Source, "protocol = 'udp'\npeer_header = 'ip'", "")
	a.Dial("one", "\n", "two\r\nthree\n")
	if got := a.Await("out", 3); !slices.Equal(agenttest.Bodies(got), []string{"one", "two", "three"}) || got[2].Headers["ip"] != "127.0.0.1" {
		t.Errorf("got %+v", got)
	}
}

func TestASenderThatWaitsForEachReplyGetsIt(t *testing.T) {
	a := listentest.Start(t, Source, "first_reply_delay = '10ms'", "")
	inLockStep(t, a, a.Dial())
}

// inLockStep sends some lines, each after the reply to the one before.
func inLockStep(t *testing.T, a *listentest.Agent, conn net.Conn) {
	t.Helper()
	for range 3 {
		a.Write(conn, "line\n")
		got := make([]byte, len(stored))
		if _, err := io.ReadFull(conn, got); err != nil || reply(got) != stored {
			t.Fatalf("got %q, %v", got, err)
		}
	}
}

func TestLongLinesThatOverflowToDisk(t *testing.T) {
	a := listentest.Start(t, Source, "max_buffered = '1B'\nmax_event_size = '100KiB'", "")
	fits := strings.Repeat("0123456789", 10240)
	if got := finish(t, a.Dial(fits+"\r\n", fits+fits+"\n", "next\n", fits)); got != stored+tooLong+stored+stored {
		t.Errorf("replies %q", got)
	}
	if got := agenttest.Bodies(a.Await("out", 3)); !slices.Equal(got, []string{fits, "next", fits}) {
		t.Errorf("got %.40q", got)
	}
	letters := a.DeadLetters()
	if len(letters) != 1 || letters[0].Body != fits || a.CutLetters() != 1 {
		t.Fatalf("got %d dead letters", len(letters))
	}
	if want := "the line at offset 102402 has 204800 bytes"; !strings.Contains(letters[0].Reason, want) {
		t.Errorf("the reason is %q", letters[0].Reason)
	}
}

func TestUTF16ThatArrivesByteByByte(t *testing.T) {
	a := listentest.Start(t, Source, "encoding = 'UTF-16LE'", "")
	const text = "\xff\xfe\x0a\x4e\n\x00b\x00\n\x00" // the first character has a line feed's byte in it
	conn := a.Dial()
	for i := range len(text) {
		a.Write(conn, text[i:i+1])
	}
	if got := finish(t, conn); got != stored+stored {
		t.Errorf("replies %q", got)
	}
	if got := agenttest.Bodies(a.Await("out", 2)); !slices.Equal(got, []string{"上", "b"}) {
		t.Errorf("got %q", got)
	}
}

func TestLinesOutlastASinkThatIsDown(t *testing.T) {
	a := listentest.Start(t, Source, "", "capacity = 10")
	var recovered atomic.Bool
	a.Intercept("out", func(context.Context, *pipeline.Batch) error {
		if !recovered.Load() {
			return errors.New("down")
		}
		return nil
	})
	lines := strings.Repeat("line\n", 10)
	for range 3 {
		_ = a.Dial(lines).Close()
	}
	agenttest.Eventually(t, "the pipeline refuses some", func() bool { return a.Metric("in", "refused_batches") > 0 })
	recovered.Store(true)
	a.Await("out", 30)
	if err := a.Stop(); err != nil || len(a.Received("out")) != 30 {
		t.Errorf("got %d events: %v", len(a.Received("out")), err)
	}
}

func TestAStopReadsOnPastLinesThatAreNotYetSafe(t *testing.T) {
	t.Parallel()
	a := listentest.Start(t, Source, "", "")
	resume := a.Stall()
	conn := a.Dial("one\n")
	agenttest.Eventually(t, "the first line waits", func() bool { return a.Component("in").In == 1 })
	a.Write(conn, "two\n")
	stopped := make(chan error, 1)
	go func() { stopped <- a.Stop() }()
	if got := finish(t, conn); got != "" {
		t.Errorf("replies %q, though the outcome is open", got)
	}
	resume()
	if err := <-stopped; err != nil || !slices.Equal(agenttest.Bodies(a.Received("out")), []string{"one", "two"}) {
		t.Errorf("got %+v: %v", a.Received("out"), err)
	}
}

func TestALineThatAResetCutsOffIsNotTakenForWhole(t *testing.T) {
	a := listentest.Start(t, Source, "first_reply_delay = '0s'", "")
	resume := a.Stall()
	conn := a.Dial("whole\nhal")
	agenttest.Eventually(t, "the first line waits", func() bool { return a.Component("in").In == 1 })
	if err := errors.Join(conn.(*net.TCPConn).SetLinger(0), conn.Close()); err != nil {
		t.Fatal(err)
	}
	resume() // so it is the reply that meets the reset
	agenttest.Eventually(t, "the rest is in", func() bool { return a.Component("in").In == 2 })
	if err := a.Stop(); err != nil || len(a.DeadLetters()) != 1 || !strings.Contains(a.Log(), "ack_every_event = false") {
		t.Errorf("got %+v: %v\n%s", a.Received("out"), err, a.Log())
	}
}

func TestTLSGoesOnAfterThePauseForTheFirstReply(t *testing.T) {
	ca := tlstest.NewCA(t)
	cert, key := ca.Issue("agent")
	a := listentest.Start(t, Source, fmt.Sprintf("first_reply_delay = '10ms'\ntls = { cert_file = %q, key_file = %q }", cert, key), "")
	config, err := (&tlsconfig.Client{CAFile: ca.File, ServerName: "agent"}).Config()
	if err != nil {
		t.Fatal(err)
	}
	inLockStep(t, a, tls.Client(a.Dial(), config))
}
