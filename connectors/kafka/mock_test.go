package kafka

import (
	"encoding/binary"
	"io"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/pipeline"
)

// The keys of the requests that tests tell apart.
const (
	produceKey     = 0
	joinGroupKey   = 11
	apiVersionsKey = 18
)

func mockBroker(t *testing.T) *sarama.MockBroker {
	scripted := sarama.NewMockBroker(t, 1)
	t.Cleanup(scripted.Close)
	return scripted
}

// script replaces a mock broker's answers, which are given by the name of their request.
func script(t *testing.T, scripted *sarama.MockBroker, answers map[string]sarama.MockResponse) {
	answers["ApiVersionsRequest"] = sarama.NewMockApiVersionsResponse(t).SetApiKeys(nil)
	scripted.SetHandlerByMap(answers)
}

// newConsumer returns a consumer of the topic "logs" that does not run.
func newConsumer(t *testing.T, addr string) *consumer {
	c := &consumer{
		cluster:      &cluster{Brokers: []string{addr}},
		membership:   &membership{Group: "readers", SessionTimeout: time.Minute},
		subscription: &subscription{Topics: []string{"logs"}},
		env:          pipeline.NewEnv("in", slog.New(slog.DiscardHandler)),
		reading:      t.Context(),
	}
	c.prepare()
	t.Cleanup(c.control.close)
	t.Cleanup(c.reader.close)
	return c
}

// interpose returns an address that leads to a broker. see gets each request before the broker does. If it returns
// false, the connection breaks in place of the answer.
func interpose(t *testing.T, addr string, see func(key uint16, request []byte) bool) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", addr)
		if err != nil {
			return
		}
		defer server.Close()
		for request := readFrame(client); request != nil; request = readFrame(client) {
			answered := see(binary.BigEndian.Uint16(request[4:]), request)
			_, _ = server.Write(request)
			answer := readFrame(server)
			if !answered || answer == nil {
				return
			}
			_, _ = client.Write(answer)
		}
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client)
		}
	}()
	return listener.Addr().String()
}

// readFrame returns a message with its length before it, or nil at the end.
func readFrame(r io.Reader) []byte {
	frame := make([]byte, 4)
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil
	}
	frame = append(frame, make([]byte, binary.BigEndian.Uint32(frame))...)
	if _, err := io.ReadFull(r, frame[4:]); err != nil {
		return nil
	}
	return frame
}
