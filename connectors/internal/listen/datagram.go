package listen

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

const (
	maxDatagram = 64 << 10
	// socketBuffer is asked of the kernel, which may grant less.
	socketBuffer = 4 << 20
	// maxWaiting is how many batches may wait for the pipeline before datagrams are left in the kernel, or dropped.
	maxWaiting = 32
	// datagramOverhead is less than what a datagram takes in the kernel's buffer besides its bytes.
	datagramOverhead = 16
)

// AddDatagram adds a datagram's events to b. It must not keep data.
type AddDatagram func(b *pipeline.Batch, data []byte, peer netip.Addr)

// Datagrams sends the events of each UDP datagram that reaches address, until ctx ends. Senders cannot be held
// back, so it counts as lost each datagram that finds no room here or, on Linux, in the kernel.
func Datagrams(ctx context.Context, env pipeline.Env, in pipeline.Intake, address string, add AddDatagram) error {
	name := SocketName("udp", address)
	inherited, predecessorEnded := inherit(ctx, name, nil)
	socket, ok := inherited.(*udpSocket)
	if !ok {
		conn, err := new(net.ListenConfig).ListenPacket(ctx, "udp", address)
		if err != nil {
			return err
		}
		socket = &udpSocket{conn: conn.(*net.UDPConn)}
	}
	r := &receiver{
		udpSocket: socket,
		name:      name,
		in:        in,
		add:       add,
		size:      in.BatchSize(),
		arrived:   make(chan struct{}, 1),
		taken:     make(chan struct{}, 1),
	}
	_ = r.conn.SetReadBuffer(socketBuffer)  // a smaller one works too, and its drops are counted
	_ = r.conn.SetReadDeadline(time.Time{}) // fails only once the socket is closed
	env.Log.Info("listening", "protocol", "udp", "address", r.conn.LocalAddr().String())

	var forwarding sync.WaitGroup
	defer forwarding.Wait()
	defer close(r.arrived)
	forwarding.Go(func() {
		<-predecessorEnded // its datagrams go first
		r.forward()
	})
	defer r.release()

	var counting sync.WaitGroup
	ended := make(chan struct{})
	defer counting.Wait()
	defer close(ended)
	counting.Go(func() { r.countLosses(env, ended) })
	return r.read(ctx)
}

// udpSocket is the state that passes to a source's successor at a reload.
type udpSocket struct {
	conn         *net.UDPConn
	countedDrops uint32 // how many of the kernel's drops have been reported
}

// release passes the socket to the source's successor, or else closes it.
func (r *receiver) release() {
	if r.next != nil {
		r.next.socket <- r.udpSocket
		return
	}
	_ = r.conn.Close() // nothing was written
}

type receiver struct {
	*udpSocket
	name    string     // of the socket
	next    *successor // known once reading has ended
	in      pipeline.Intake
	add     AddDatagram
	size    pipeline.Size
	arrived chan struct{}
	taken   chan struct{} // signals that a waiting batch has gone to the pipeline

	mu      sync.Mutex
	waiting []*pipeline.Batch // the last one is being filled
	dropped int
	wasFull bool // since losses were last counted
}

func (r *receiver) read(ctx context.Context) error {
	stopInterrupt := interruptAtStop(ctx, r.conn.SetReadDeadline)
	defer stopInterrupt.cancel()
	buffer := make([]byte, maxDatagram)
	var err error
	for err == nil && ctx.Err() == nil {
		// The kernel's buffer adds room, but only where its drops can be counted.
		if kernelCountsDrops && r.isFull() {
			select {
			case <-r.taken:
			case <-ctx.Done():
			}
			continue
		}
		_, err = r.readOne(ctx, buffer)
	}
	if ctx.Err() == nil {
		return fmt.Errorf("receive a datagram: %w", err)
	}

	stopInterrupt.wait()
	r.next = successorOf(ctx, r.name)
	if r.next != nil {
		return nil
	}

	// Read what the kernel holds. The bound ends this even if senders go on.
	for left := receiveBuffer(r.conn) + maxDatagram; left > 0 && readable(r.conn); {
		_ = r.conn.SetReadDeadline(time.Now().Add(stopQuiet)) // a datagram can turn out to be damaged
		n, _ := r.readOne(ctx, buffer)
		left -= n + datagramOverhead
	}
	return nil
}

func (r *receiver) isFull() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.isFullLocked()
}

func (r *receiver) isFullLocked() bool {
	full := len(r.waiting) >= maxWaiting && r.waiting[len(r.waiting)-1].Full(r.size)
	r.wasFull = r.wasFull || full
	return full
}

// readOne returns the size of the datagram that it has read. Once ctx has ended it drops none.
func (r *receiver) readOne(ctx context.Context, buffer []byte) (int, error) {
	size, peer, err := r.conn.ReadFromUDPAddrPort(buffer)
	if err != nil {
		return 0, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isFullLocked() && ctx.Err() == nil {
		r.dropped++
		return size, nil
	}
	if n := len(r.waiting); n == 0 || r.waiting[n-1].Full(r.size) {
		r.waiting = append(r.waiting, pipeline.NewBatch())
	}
	r.add(r.waiting[len(r.waiting)-1], buffer[:size], peer.Addr().Unmap())
	signal(r.arrived)
	return size, nil
}

func (r *receiver) forward() {
	for range r.arrived {
		for b := r.oldest(); b != nil; b = r.oldest() {
			signal(r.taken)
			Send(r.in, b)
		}
	}
}

func (r *receiver) oldest() (b *pipeline.Batch) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.waiting) > 0 {
		b = r.waiting[0]
		r.waiting[0] = nil
		r.waiting = r.waiting[1:]
	}
	return b
}

// countLosses reports drops every second, and once more when reading has ended.
func (r *receiver) countLosses(env pipeline.Env, ended <-chan struct{}) {
	for last := false; !last; {
		select {
		case <-ended:
			last = true
		case <-time.After(time.Second):
		}
		r.mu.Lock()
		dropped := r.dropped
		r.dropped = 0
		why := "the kernel's receive buffer overflowed; raise net.core.rmem_max"
		if r.isFullLocked() || r.wasFull {
			why = "datagrams came while the pipeline was full"
		}
		r.wasFull = false
		r.mu.Unlock()
		if dropped > 0 {
			r.in.Lose(dropped, why)
		}
		control(r.conn, func(fd uintptr) {
			total, err := kernelDrops(fd)
			if err != nil {
				env.Log.Debug("the kernel does not say how many datagrams it drops", "error", err)
			} else if total != r.countedDrops {
				r.in.Lose(int(total-r.countedDrops), why)
				r.countedDrops = total
			}
		})
	}
}

// Send queues a batch that cannot be read again, unless it is empty. It blocks while the pipeline is full.
func Send(in pipeline.Intake, b *pipeline.Batch) {
	if b.Len() == 0 {
		b.Release()
		return
	}
	_ = in.Send(b) // fails only at the shutdown deadline, and then counts the events as lost
}

// CheckUDP is Check for a source that will call [Datagrams].
func (c *Config) CheckUDP(env pipeline.Env) error {
	if c.TLS != nil {
		return pipeline.KeyErrorf("tls", `TLS needs protocol = "tcp"`)
	}
	return c.Check(env)
}
