package jms

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

// disconnectTimeout bounds the wait for the broker to confirm the last acknowledgements.
const disconnectTimeout = 5 * time.Second

// errDisconnected ends a session whose DISCONNECT the broker has confirmed.
var errDisconnected = errors.New("disconnected")

// session is the life of one subscribed connection.
type session struct {
	*source
	conn    *conn
	in      pipeline.Intake
	origin  pipeline.Origin
	convert converter
	acks    acks

	// left counts the messages that this connection leaves with the broker. The reading goroutine owns it.
	left int

	// sending is held while a batch goes into the pipeline.
	sending sync.Mutex
	// reading is true from a frame's first byte until its event is sent on.
	reading atomic.Bool
}

func newSession(s *source, c *conn, in pipeline.Intake, origin pipeline.Origin) *session {
	return &session{
		source: s, conn: c, in: in, origin: origin,
		convert: converter{origin: origin.ID(), empty: s.env.Metrics.Counter("empty_messages")},
		acks:    acks{origin: origin, conn: c, added: make(chan struct{}, 1), lastAt: time.Now()},
	}
}

// run returns nil once ctx has ended or a drain is done, or else why the connection was lost. It closes the connection.
func (s *session) run(ctx context.Context) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	defer s.conn.close()
	// The connection outlives ctx, to acknowledge what becomes safe during the shutdown.
	alive, end := context.WithCancelCause(context.WithoutCancel(ctx))
	defer end(nil)
	taking, stopTaking := context.WithCancel(alive)
	defer stopTaking()

	s.env.Health.Report(wholeMessagesActivity, nil) // the broker sends again what an earlier connection left with it
	s.reading.Store(true)
	workers.Go(func() { end(s.read(taking)) })
	workers.Go(func() { end(s.acks.run(alive)) })
	if err := s.awaitEnd(ctx, alive); err != nil {
		return err
	}

	stopTaking()
	s.sending.Lock()
	s.in.Settle()
	s.sending.Unlock()
	err := s.disconnect(alive)
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("the broker does not answer, so it may hold more messages: %w", err)
	}
	if err != nil {
		s.env.Log.Warn("the broker did not confirm the last acknowledgements, and may deliver those messages again", "error", err)
	}
	return nil
}

// awaitEnd blocks until it is time to stop, or returns why the connection was lost.
func (s *session) awaitEnd(ctx, alive context.Context) error {
	var look <-chan time.Time
	if s.env.Drain {
		look = time.Tick(s.DrainQuiet / 10)
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-alive.Done():
			return context.Cause(alive)
		case <-look:
			// A broker that waits for acknowledgements is silent too, so quiet counts from the last one.
			reading := s.reading.Load()
			if holding, lastAt := s.acks.state(); !reading && !holding && time.Since(lastAt) >= s.DrainQuiet {
				s.env.Log.Info("no message has come for a while, so the drain ends", "drain_quiet", s.DrainQuiet)
				return nil
			}
		}
	}
}

// disconnect sends the last acknowledgements, and waits until the broker has them.
func (s *session) disconnect(alive context.Context) error {
	alive, cancel := context.WithTimeout(alive, disconnectTimeout)
	defer cancel()
	defer context.AfterFunc(alive, s.conn.close)()
	if s.acks.flush() == nil {
		_ = s.conn.write(encode("DISCONNECT", s.conn.receipt("left"))) // if this fails, no receipt comes
	}
	<-alive.Done()
	if err := context.Cause(alive); !errors.Is(err, errDisconnected) {
		return err
	}
	return nil
}

// read handles frames, starting with the connection's current one, until the connection ends.
// Messages that come after taking has ended are passed over, and so stay with the broker.
func (s *session) read(taking context.Context) (err error) {
	b := pipeline.NewBatch()
	limit := s.in.BatchSize()
	defer func() { b.Release() }()
	var acks []byte
	for f := &s.conn.frame; ; {
		switch {
		case f.command == "RECEIPT" && string(f.get("receipt-id")) == s.conn.receipt("left").value:
			return errDisconnected
		case f.command == "MESSAGE" && taking.Err() == nil:
			if acks, err = s.take(b, acks, f); err != nil {
				return err
			}
		}
		more := s.conn.begun()
		if b.Len() > 0 && (!more || b.Full(limit)) {
			err := s.send(taking, b, acks)
			b = pipeline.NewBatch()
			acks = nil
			if err != nil && taking.Err() == nil {
				return err
			}
		}
		s.reading.Store(more)
		if err := s.conn.await(); err != nil {
			return err
		}
		s.reading.Store(true)
		if err := s.conn.receive(); err != nil {
			return err
		}
	}
}

// take adds a message's event to b, and its acknowledgement to acks.
func (s *session) take(b *pipeline.Batch, acks []byte, message *frame) ([]byte, error) {
	ack, err := ackID(message)
	if err != nil {
		return acks, err
	}
	if reason := s.whyIncomplete(message); reason != "" {
		return acks, s.leaveWithBroker(b, message, reason)
	}
	s.convert.add(b, message)
	return appendAck(acks, ack), nil
}

// send takes b over, and holds its acknowledgements until it is safe.
func (s *session) send(taking context.Context, b *pipeline.Batch, acks []byte) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	next := s.origin.Next() + int64(b.Len())
	err := s.origin.Send(taking, b, next)
	if err == nil {
		s.acks.hold(next, acks)
	}
	return err
}
