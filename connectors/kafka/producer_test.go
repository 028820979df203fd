package kafka

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func newProducer(t testing.TB, addr, topic string) *producer {
	t.Helper()
	name, err := template.Parse(topic)
	if err != nil {
		t.Fatal(err)
	}
	p := &producer{cluster: &cluster{Brokers: []string{addr}}, codec: new(codec), placement: &placement{Topic: name}, packing: new(packing)}
	t.Cleanup(p.disconnect)
	return p
}

func TestWriteHangsUpOnASilentBrokerWhenItsContextEnds(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	ctx, cancel := context.WithCancel(t.Context())
	hungUp := make(chan error, 1)
	go func() {
		conn, err := listener.Accept()
		cancel()
		if err == nil {
			defer conn.Close()
			_, _ = io.Copy(io.Discard, conn) // a reset is a hang-up too
		}
		hungUp <- err
	}()
	err = newProducer(t, listener.Addr().String(), "logs").write(ctx, agenttest.Batch(agenttest.Lines("a")...))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if err := <-hungUp; err != nil {
		t.Error(err)
	}
}
