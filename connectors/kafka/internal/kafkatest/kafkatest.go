// Package kafkatest has a scripted broker and a proxy, for tests that need a fault that a real broker cannot be made
// to have. Both listen on loopback, and stop when their test ends.
package kafkatest

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"testing"

	"github.com/IBM/sarama"
)

// The API keys of the requests that tests tell apart.
const (
	ProduceKey     = 0
	JoinGroupKey   = 11
	APIVersionsKey = 18
)

// Responses holds a broker's response to each kind of request, by the name of sarama's type for the request.
type Responses map[string]sarama.MockResponse

// Broker is a scripted broker with the id 1.
type Broker struct {
	*sarama.MockBroker
	t testing.TB
}

// NewBroker returns a broker that has no script yet.
func NewBroker(t testing.TB) *Broker {
	b := &Broker{sarama.NewMockBroker(t, 1), t}
	t.Cleanup(b.Close)
	return b
}

// Script replaces the broker's responses.
func (b *Broker) Script(responses Responses) {
	responses["ApiVersionsRequest"] = sarama.NewMockApiVersionsResponse(b.t).SetApiKeys(nil)
	b.SetHandlerByMap(responses)
}

// ScriptProduce makes the broker lead a topic with a partition for each code, and answer a write to it with that code.
func (b *Broker) ScriptProduce(topic string, codes ...sarama.KError) {
	metadata := sarama.NewMockMetadataResponse(b.t).SetBroker(b.Addr(), 1)
	produce := sarama.NewMockProduceResponse(b.t)
	for i, code := range codes {
		metadata.SetLeader(topic, int32(i), 1)
		produce.SetError(topic, int32(i), code)
	}
	b.Script(Responses{
		"InitProducerIDRequest": sarama.NewMockInitProducerIDResponse(b.t),
		"MetadataRequest":       metadata,
		"ProduceRequest":        produce,
	})
}

// Listen returns a listener on a free port. A client can connect to it, and gets no response unless the test sends one.
func Listen(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// Proxy returns an address that leads to a broker on 127.0.0.1, and that replaces the broker's own in its responses.
// inspect gets each request before the broker does. If it returns false, the broker still gets the request, but the
// connection breaks in place of the response.
func Proxy(t testing.TB, brokerAddr string, inspect func(apiKey uint16, request []byte) bool) string {
	listener := Listen(t)
	proxyAddr := listener.Addr().String()
	relay := func(client net.Conn) {
		defer client.Close()
		broker, err := net.Dial("tcp", brokerAddr)
		if err != nil {
			return
		}
		defer broker.Close()
		for request := readFrame(client); request != nil; request = readFrame(client) {
			respond := inspect(binary.BigEndian.Uint16(request[4:]), request)
			_, _ = broker.Write(request)
			response := readFrame(broker)
			if !respond || response == nil {
				return
			}
			_, _ = client.Write(bytes.ReplaceAll(response, encodeAddr(brokerAddr), encodeAddr(proxyAddr)))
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
	return proxyAddr
}

// encodeAddr returns an address as a response has it: the host as text, then the port in four bytes.
func encodeAddr(addr string) []byte {
	parsed := netip.MustParseAddrPort(addr)
	return binary.BigEndian.AppendUint32([]byte(parsed.Addr().String()), uint32(parsed.Port()))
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
