package jms

import (
	"context"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// ackInterval is the longest that safe messages wait for later ones before they are acknowledged.
const ackInterval = 20 * time.Millisecond

// acks holds a connection's acknowledgements until their events are safe. They are void on any other connection.
type acks struct {
	origin pipeline.Origin
	conn   *conn
	added  chan struct{}

	mu     sync.Mutex
	held   []heldAcks
	lastAt time.Time // of the latest write
}

// heldAcks are the frames to send once the origin is safe up to next.
type heldAcks struct {
	next   int64
	frames []byte
}

func (a *acks) hold(next int64, frames []byte) {
	a.mu.Lock()
	a.held = append(a.held, heldAcks{next, frames})
	a.mu.Unlock()
	select {
	case a.added <- struct{}{}:
	default:
	}
}

// state reports whether any are held, and when the last went out.
func (a *acks) state() (holding bool, lastAt time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.held) > 0, a.lastAt
}

// run sends acknowledgements and heartbeats until ctx ends or a write fails.
func (a *acks) run(ctx context.Context) error {
	heartbeat := time.NewTicker(a.conn.heartbeat)
	defer heartbeat.Stop()
	atOnce := make(chan struct{})
	close(atOnce)
	for {
		wake := a.added
		if holding, _ := a.state(); holding {
			brief, cancel := context.WithTimeout(ctx, ackInterval)
			_ = a.origin.Wait(brief) // either way, flush sees how much is safe
			cancel()
			wake = atOnce
		}
		var err error
		select {
		case <-ctx.Done():
			return nil
		case <-heartbeat.C:
			err = a.conn.write([]byte{'\n'})
		case <-wake:
			err = a.flush()
		}
		if err != nil {
			return err
		}
	}
}

// flush sends those whose events are safe.
func (a *acks) flush() error {
	safe := a.origin.Safe()
	a.mu.Lock()
	defer a.mu.Unlock()
	for len(a.held) > 0 && a.held[0].next <= safe {
		if err := a.conn.write(a.held[0].frames); err != nil {
			return err
		}
		a.held = a.held[1:]
		a.lastAt = time.Now()
	}
	return nil
}
