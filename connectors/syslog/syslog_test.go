package syslog

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/listen/listentest"
	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig"
	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig/tlstest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

const start = "<34>Jan  4 22:14:15 web1 "

func counted(body string) string { return fmt.Sprint(len(start+body), " ", start, body) }

func TestSample(t *testing.T) { agenttest.CheckSample(t, Source, "README.md") }

func TestMistakes(t *testing.T) {
	for keys, want := range map[string]string{
		`time_zone = "Mars"`:    "unknown time zone",
		`keep_fields = ["tag"]`: "hostname",
		"protocol = 'udp'\ntls = { cert_file = 'a', key_file = 'b' }": `TLS needs protocol = "tcp"`,
	} {
		if err := agenttest.Check(t, listentest.Setup(Source, keys, "")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", keys, err)
		}
	}
}

func TestOnePortTakesBothFramings(t *testing.T) {
	a := listentest.Start(t, Source, `peer_header = "ip"`, "")
	byLine := a.Dial(start, "o")
	byLength := a.Dial(strings.Split(counted("two\nlines"), "")...)
	a.Await("out", 1)
	a.Write(byLine, "ne\n")
	a.Await("out", 2)
	a.Write(byLength, counted("three")+counted("four"))
	got := a.Await("out", 4)
	if !slices.Equal(agenttest.Bodies(got), []string{"two\nlines", "one", "three", "four"}) || got[0].Headers["ip"] != "127.0.0.1" {
		t.Errorf("got %+v", got)
	}
}

func TestOddDatagramsAreDeliveredRaw(t *testing.T) {
	a := listentest.Start(t, Source, "protocol = 'udp'\nmax_event_size = '60B'", "")
	odd := []string{"fan failed", "<13>Jan  4 22:14:15 su: no host", "<13>4/1/25 22:14 sw1 own\ndate"}
	a.Dial(slices.Concat([]string{"\n", strings.Repeat("x", 61)}, odd)...)
	for i, e := range a.Await("out", len(odd)) {
		if e.Body != odd[i] || e.Headers["peer"] != "127.0.0.1" || e.Headers["flume.syslog.status"] != "Invalid" {
			t.Errorf("got %+v", e)
		}
	}
	if letters := a.DeadLetters(); len(letters) != 1 || a.Metric("in", "invalid_messages") != 3 {
		t.Errorf("dead letters %+v, and %d invalid", letters, a.Metric("in", "invalid_messages"))
	}
}

func TestALongFrameIsDeadLetteredAtOnceAndOthersGoOn(t *testing.T) {
	a := listentest.Start(t, Source, `max_event_size = "100B"`, "")
	a.Dial("900000000000 " + start + strings.Repeat("x", 100))
	a.Dial(counted(strings.Repeat("x", 100)), start+"next\n")
	agenttest.Eventually(t, "both are dead letters", func() bool { return a.Component("in").DeadLettered == 2 })
	for _, letter := range a.DeadLetters() {
		if len(letter.Body) != 100 || !strings.Contains(letter.Reason, "max_event_size") || letter.Headers["peer"] != "127.0.0.1" {
			t.Errorf("got %+v", letter)
		}
	}
	if n := a.CutLetters(); n != 2 {
		t.Errorf("%d letters are marked as cut", n)
	}
	if got := agenttest.Bodies(a.Await("out", 1)); !slices.Equal(got, []string{"next"}) {
		t.Errorf("got %q", got)
	}
}

func TestAFullChannelHoldsTCPBackAndAStopReadsWhatHasArrived(t *testing.T) {
	a := listentest.Start(t, Source, "", "capacity = 10")
	resume := a.Stall()
	var want []string
	var stream strings.Builder
	for i := range 1500 {
		want = append(want, strconv.Itoa(i))
		stream.WriteString(counted(want[i]))
	}
	a.Dial(stream.String(), start+"unfinished")
	agenttest.Eventually(t, "the channel is full", func() bool { return a.Component("in").In > 10 })
	if in := a.Component("in").In; in >= 1500 {
		t.Errorf("the source read %d messages for a channel of 10", in)
	}
	resume()
	if err := a.Stop(); err != nil || !slices.Equal(agenttest.Bodies(a.Received("out")), want) || len(a.DeadLetters()) != 1 {
		t.Errorf("got %d events and %d dead letters: %v", len(a.Received("out")), len(a.DeadLetters()), err)
	}
}

func TestDatagramsThatFindNoRoomAreCounted(t *testing.T) {
	a := listentest.Start(t, Source, "protocol = 'udp'\nbatch_size = 1", "capacity = 2")
	resume := a.Stall()
	conn := a.Dial()
	sent := int64(0)
	agenttest.Eventually(t, "some are lost", func() bool {
		large := start + strings.Repeat("x", 8000) // to fill the kernel's buffer
		a.Write(conn, slices.Repeat([]string{large}, 30)...)
		sent += 30
		return strings.Contains(a.Log(), "while the pipeline was full")
	})
	resume()
	agenttest.Eventually(t, "each is delivered or lost", func() bool {
		return int64(len(a.Received("out")))+a.Component("in").Lost == sent
	})
}

func TestAConnectionPastTheLimitWaitsAndHealthSaysSo(t *testing.T) {
	a := listentest.Start(t, Source, "max_connections = 1", "")
	first := a.Dial(start + "one\n")
	a.Await("out", 1)
	a.Dial(start + "two\n")
	agenttest.Eventually(t, "health names the limit", func() bool {
		return strings.Contains(fmt.Sprint(a.Component("in").Health), "raise max_connections")
	})
	_ = first.Close()
	a.Await("out", 2)
	if err := a.Component("in").Health; err != nil {
		t.Errorf("health is still %v", err)
	}
}

func TestAnIdleConnectionGivesUpItsPlaceOnlyToAnother(t *testing.T) {
	a := listentest.Start(t, Source, "max_connections = 1\nidle_timeout = '20ms'", "")
	idle := a.Dial()
	if _, err := idle.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("an idle connection: %v", err)
	}
	a.Write(idle, start+"one\n")
	a.Await("out", 1)
	a.Dial(start + "two\n")
	a.Await("out", 2)
}

func TestLongMessagesThatOverflowToDiskArriveWhole(t *testing.T) {
	a := listentest.Start(t, Source, `max_buffered = "1B"`, "")
	first := strings.Repeat("0123456789", 20_000)
	second := strings.Repeat("abcdefg", 30_000)
	byLine := a.Dial(start + first)
	a.Dial(counted(second), counted(second))
	a.Await("out", 2)
	a.Write(byLine, "\n")
	if got := agenttest.Bodies(a.Await("out", 3)); !slices.Equal(got, []string{second, second, first}) {
		t.Errorf("got %.40q", got)
	}
}

func TestMutualTLS(t *testing.T) {
	ca := tlstest.NewCA(t)
	cert, key := ca.Issue("peer")
	a := listentest.Start(t, Source, fmt.Sprintf("tls = { cert_file = %q, key_file = %q, client_ca_file = %q }", cert, key, ca.File), "")
	send := func(client tlsconfig.Client, body string) {
		client.CAFile = ca.File
		client.ServerName = "localhost"
		config, err := client.Config()
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(tls.Client(a.Dial(), config), counted(body)) // what arrives is what counts
	}
	send(tlsconfig.Client{}, "stranger")
	agenttest.Eventually(t, "the stranger is refused", func() bool { return strings.Contains(a.Log(), "handshake failed") })
	send(tlsconfig.Client{CertFile: cert, KeyFile: key}, "friend")
	if got := agenttest.Bodies(a.Await("out", 1)); !slices.Equal(got, []string{"friend"}) {
		t.Errorf("got %q", got)
	}
}

func TestATLSSenderIsSentNothingThatItCouldLeaveUnread(t *testing.T) {
	ca := tlstest.NewCA(t)
	cert, key := ca.Issue("agent")
	a := listentest.Start(t, Source, fmt.Sprintf("tls = { cert_file = %q, key_file = %q }", cert, key), "")
	config, err := (&tlsconfig.Client{CAFile: ca.File, ServerName: "agent"}).Config()
	if err != nil {
		t.Fatal(err)
	}
	config.ClientSessionCache = tls.NewLRUClientSessionCache(1) // so that it asks for a ticket
	sender := tls.Client(a.Dial(), config)
	a.Write(sender, start+"one\n")
	if err := sender.CloseWrite(); err != nil {
		t.Fatal(err)
	}
	_, _ = io.ReadAll(sender) // this would store a ticket
	if _, got := config.ClientSessionCache.Get("agent"); got || len(a.Await("out", 1)) != 1 {
		t.Error("the sender got a session ticket")
	}
}
