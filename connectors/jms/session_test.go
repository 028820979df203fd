package jms

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig"
	"github.com/sluice-stream/sluice/connectors/internal/tlsconfig/tlstest"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// peer is the broker's end of a connection, which a test scripts.
type peer struct {
	net.Conn
	t  *testing.T
	in *bufio.Reader
}

func listen(t *testing.T) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func accept(t *testing.T, l net.Listener) peer {
	c, err := l.Accept()
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	must(t, c.SetDeadline(time.Now().Add(time.Minute)))
	return peer{c, t, bufio.NewReader(c)}
}

// answer reads a frame, which must hold want, and sends reply.
func (p peer) answer(want, reply string) {
	p.t.Helper()
	got, err := p.in.ReadString(0)
	if err != nil || !strings.Contains(got, want) {
		p.t.Fatalf("got %q (%v), want %q", got, err, want)
	}
	fmt.Fprint(p, reply)
}

// welcome lets the source subscribe, promising heartbeats this many milliseconds apart.
func (p peer) welcome(heartbeat int, first string) {
	p.t.Helper()
	p.answer("CONNECT\n", fmt.Sprintf("CONNECTED\nversion:1.2\nheart-beat:%d,100\n\n\x00", heartbeat))
	p.answer("ack:client-individual\n", first+"RECEIPT\nreceipt-id:subscribed\n\n\x00")
}

func message(id string) string {
	return fmt.Sprintf("MESSAGE\nmessage-id:%[1]s\nack:ack\\c%[1]s\n\n%[1]s\x00", id)
}

func TestAcknowledgesWhatBecomesSafeWhileStopping(t *testing.T) {
	l := listen(t)
	a := agenttest.Start(t, setup(l.Addr().String(), "queue = 'q'\nheartbeat = '100ms'"))
	offered := make(chan struct{})
	release := make(chan struct{})
	a.Intercept("out", func(context.Context, *pipeline.Batch) error {
		close(offered)
		<-release
		return nil
	})
	p := accept(t, l)
	p.welcome(0, message("a"))
	<-offered
	stopped := make(chan error)
	go func() { stopped <- a.Stop() }()
	for range 3 {
		if c, err := p.in.ReadByte(); c != '\n' {
			t.Fatalf("got %q (%v) while the sink was stalled, want only heartbeats", c, err)
		}
	}
	close(release)
	p.answer("ACK\nid:ack\\ca\n\n", message("late"))
	p.answer("DISCONNECT\n", "RECEIPT\nreceipt-id:left\n\n\x00")
	must(t, <-stopped)
	wantBodies(t, a.Received("out"), "a")
}

func TestLeavesASilentBroker(t *testing.T) {
	l := listen(t)
	a := agenttest.Start(t, setup(l.Addr().String(), "queue = 'q'\nheartbeat = '100ms'"))
	accept(t, l).welcome(100, "")
	awaitHealth(t, a, "no heartbeat for 300ms")
	accept(t, l).welcome(0, message("a"))
	wantBodies(t, a.Await("out", 1), "a")
}

func TestRefusalIsLoggedOnce(t *testing.T) {
	l := listen(t)
	a := agenttest.Start(t, setup(l.Addr().String(), "queue = 'q'\nusername = 'u'\npassword = 'hunter:2'"))
	for range 3 {
		accept(t, l).answer("login:u\npasscode:hunter:2\n", "ERROR\nmessage:who are you\n\npasscode:hunter:2\x00")
	}
	awaitHealth(t, a, `log in: the broker says ‹"who are you"›`)
	accept(t, l).welcome(0, message("a"))
	a.Await("out", 1)
	if log := a.Log(); strings.Count(log, "who are you") != 1 || strings.Contains(log, "hunter") || a.Component("in").Health != nil {
		t.Errorf("health is %v, and the log:\n%s", a.Component("in").Health, log)
	}
}

func TestTriesTheNextBroker(t *testing.T) {
	first := listen(t)
	second := listen(t)
	s := setup(first.Addr().String(), "queue = 'q'")
	s.Config = strings.Replace(s.Config, "brokers = [", fmt.Sprintf("brokers = [%q, ", second.Addr()), 1)
	a := agenttest.Start(t, s)
	accept(t, second).answer("CONNECT\n", "CONNECTED\nversion:1.1\n\n\x00")
	awaitHealth(t, a, "version 1.2")
	accept(t, first).welcome(0, message("a"))
	wantBodies(t, a.Await("out", 1), "a")
}

func TestMutualTLS(t *testing.T) {
	ca := tlstest.NewCA(t)
	server := tlsconfig.Server{ClientCAFile: ca.File}
	server.CertFile, server.KeyFile = ca.Issue("broker")
	config, err := server.Config()
	must(t, err)
	l := tls.NewListener(listen(t), config)
	cert, key := ca.Issue("agent")
	a := agenttest.Start(t, setup(l.Addr().String(), fmt.Sprintf("queue = 'q'\ntls = { ca_file = %q, cert_file = %q, key_file = %q }", ca.File, cert, key)))
	accept(t, l).welcome(0, message("a"))
	wantBodies(t, a.Await("out", 1), "a")
}

func TestIDsNeverChange(t *testing.T) {
	r := newReader(strings.NewReader("MESSAGE\nmessage-id:m\ndestination:/queue/q\ntimestamp:1\n\n\x00"), 1)
	must(t, r.next())
	c := converter{origin: pipeline.DeriveID("origin")}
	if got := c.id(&r.frame).String(); got != "0bab2693389d800dba99678dfb86aa10" {
		t.Errorf("got %s", got)
	}
}

func TestARedeliveredMessageThatIsTooLargeGetsNoSecondLetter(t *testing.T) {
	l := listen(t)
	a := agenttest.Start(t, setup(l.Addr().String(), "queue = 'q'\nmax_event_size = '2B'"))
	for _, id := range []string{"a", "b"} {
		p := accept(t, l)
		p.welcome(0, message("large")+message(id))
		p.answer("ACK\nid:ack\\c"+id+"\n", "")
		awaitHealth(t, a, "stay with the broker (1 so far)")
		must(t, p.Close())
	}
	if letters := a.DeadLetters(); len(letters) != 1 || letters[0].Body != "la" {
		t.Errorf("got the dead letters %+v", letters)
	}
}

func TestADrainDoesNotTakeALostBrokerForAnEmptyQueue(t *testing.T) {
	l := listen(t)
	s := setup(l.Addr().String(), "queue = 'q'\ndrain_quiet = '10ms'")
	var broker sync.WaitGroup
	broker.Go(func() {
		p := accept(t, l)
		p.welcome(0, "")
		p.answer("DISCONNECT\n", "")
		_ = p.Close()
		p = accept(t, l)
		p.welcome(0, message("a"))
		p.answer("ACK\n", "")
		p.answer("DISCONNECT\n", "RECEIPT\nreceipt-id:left\n\n\x00")
	})
	wantBodies(t, agenttest.Drain(t, s).Received("out"), "a")
	broker.Wait()
}
