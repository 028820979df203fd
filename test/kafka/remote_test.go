//go:build integration

package kafka

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sluice "github.com/sluice-stream/sluice/test/internal/binary"
)

const (
	fetchKey = 1
	// flexibleFetch is the first version of a fetch whose arrays have a length of one byte, not four.
	flexibleFetch = 12
)

// slowRemote stands before broker 1, and makes it answer as it does while it waits for remote storage: with the true
// end of the partition, and no records. It does so by moving the offset of each fetch to that end.
type slowRemote struct {
	topic string
	end   uint64
	addr  string
	// slow turns that on, and emptied counts the fetches that were answered so.
	slow    atomic.Bool
	emptied atomic.Int64
}

func (r *slowRemote) listen(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	r.addr = listener.Addr().String()
	var relays sync.WaitGroup
	t.Cleanup(func() {
		_ = listener.Close()
		relays.Wait()
	})
	relays.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			broker, err := net.Dial("tcp", brokers[1].Addr)
			if err != nil {
				_ = client.Close()
				continue
			}
			relays.Go(func() { relay(client, broker, r.editRequest) })
			relays.Go(func() { relay(broker, client, r.editResponse) })
		}
	})
}

func relay(from, to net.Conn, edit func([]byte)) {
	defer to.Close()
	for {
		var size [4]byte
		if _, err := io.ReadFull(from, size[:]); err != nil {
			return
		}
		message := make([]byte, binary.BigEndian.Uint32(size[:]))
		if _, err := io.ReadFull(from, message); err != nil {
			return
		}
		edit(message)
		if _, err := to.Write(append(size[:], message...)); err != nil {
			return
		}
	}
}

func (r *slowRemote) editRequest(request []byte) {
	_, rest, named := bytes.Cut(request, []byte(r.topic))
	if binary.BigEndian.Uint16(request) != fetchKey || !named || !r.slow.Load() {
		return
	}
	if binary.BigEndian.Uint16(request[2:]) < flexibleFetch {
		rest = rest[3:]
	}
	const countIndexAndEpoch = 1 + 4 + 4
	binary.BigEndian.PutUint64(rest[countIndexAndEpoch:], r.end)
	r.emptied.Add(1)
}

// editResponse gives the proxy's address for every broker, so that a client finds no way around it.
func (r *slowRemote) editResponse(response []byte) {
	encode := func(addr string) []byte {
		return binary.BigEndian.AppendUint32([]byte("127.0.0.1"), uint32(netip.MustParseAddrPort(addr).Port()))
	}
	for _, broker := range brokers {
		copy(response, bytes.ReplaceAll(response, encode(broker.Addr), encode(r.addr)))
	}
}

func TestEmptyAnswersMoveNoOffset(t *testing.T) {
	t.Parallel()
	remote := &slowRemote{topic: newTopic(t, "tiered", onBroker1), end: 100}
	remote.slow.Store(true)
	remote.listen(t)
	produce(t, remote.topic, 0, numbered(0, 100))
	group := groupOn(steady, "remote")
	source := keysOf(remote.addr) + "topics = ['tiered']\n" + groupKeys(group)
	p := start(t, agent(t, source, console))
	p.Until("it complains, or moves on", func() bool {
		return committed(group, remote.topic, 0) > 0 || strings.Contains(p.Stderr(), "answers with none")
	})
	if offset := committed(group, remote.topic, 0); offset > 0 || remote.emptied.Load() == 0 {
		t.Fatalf("after %d empty answers, offset %d is committed", remote.emptied.Load(), offset)
	}
	remote.slow.Store(false)
	awaitPrinted(p, numbered(0, 100))
	p.Stop()
	sluice.SameSet(t, "what was read", strings.Fields(p.Stdout()), numbered(0, 100))
}
