package netcat

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/sluice-stream/sluice/connectors/internal/lines"
	"github.com/sluice-stream/sluice/connectors/internal/listen"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	readSize     = 32 << 10
	replyTimeout = 10 * time.Second
	fullPause    = 100 * time.Millisecond
)

// reply is the answer to one line.
type reply string

const (
	stored   reply = "OK\n"
	tooLong  reply = "FAILED: Event exceeds the maximum length\n"
	stopping reply = "FAILED: the agent is stopping, and the event may not arrive\n"
)

// session is one TCP connection.
type session struct {
	*source
	in       pipeline.Intake
	conn     net.Conn
	splitter *lines.Splitter
	peer     []byte
	replying bool

	replies []reply // one for each line of the batch in hand, blank lines included
	lineOf  []int   // by event, its place in replies
	text    []byte
}

// run stores the lines that each read completes. A line that the sender did not finish is dead-lettered, unless
// the sender itself ended the stream.
func (s *session) run(ctx context.Context) {
	buffer, size := make([]byte, readSize), s.in.BatchSize()
	var err error
	for err == nil {
		var n int
		n, err = s.conn.Read(buffer)
		b := s.newBatch(s.peer)
		for line := range bytes.Lines(buffer[:n]) {
			if s.splitter.Split(b, line, size); line[len(line)-1] == '\n' {
				s.expect(b)
			}
			if b.Full(size) {
				s.store(ctx, b)
				b = s.newBatch(s.peer)
			}
		}
		s.store(ctx, b)
	}

	b := s.newBatch(s.peer)
	s.splitter.Finish(b)
	switch {
	case b.Len() == 0:
	case errors.Is(err, io.EOF):
		s.expect(b)
		s.store(ctx, b)
		return
	default:
		b.At(0).Fail("the connection was closed before the line's end came")
	}
	listen.Send(s.in, b)
}

// expect notes that a line has ended, and is owed a reply.
func (s *session) expect(b *pipeline.Batch) {
	if b.Len() > len(s.lineOf) {
		s.lineOf = append(s.lineOf, len(s.replies))
	}
	s.replies = append(s.replies, stored)
}

// store takes b over, and answers its lines.
func (s *session) store(ctx context.Context, b *pipeline.Batch) {
	defer func() { s.replies, s.lineOf = s.replies[:0], s.lineOf[:0] }()
	if !s.replying {
		listen.Send(s.in, b)
		return
	}
	defer b.Release()
	failures := b.Failures()
	for i := len(failures) - 1; i >= 0; i-- { // backwards, so that the indexes hold
		at := failures[i].Index
		s.reject(failures[i].Event, failures[i].Reason, s.lineOf[at])
		s.lineOf = append(s.lineOf[:at], s.lineOf[at+1:]...)
	}
	s.submit(ctx, b, 0, b.Len())

	s.text = s.text[:0]
	for _, r := range s.replies {
		s.text = append(s.text, r...)
	}
	if len(s.text) == 0 {
		return
	}
	_ = s.conn.SetWriteDeadline(time.Now().Add(replyTimeout)) // if this fails, so does the write
	if _, err := s.conn.Write(s.text); err != nil {
		s.replying = false
		s.env.Log.Warn("a sender does not take its replies, and gets no more; consider ack_every_event = false", "error", err)
	}
}

// submit commits some events of b. It waits out a full channel, since many senders never look at a reply.
func (s *session) submit(ctx context.Context, b *pipeline.Batch, from, to int) {
	if from == to {
		return
	}
	part := func() *pipeline.Batch {
		part := pipeline.NewBatch()
		part.Append(b, from, to)
		return part
	}
	err := s.in.Submit(context.WithoutCancel(ctx), part())
	for errors.Is(err, pipeline.ErrFull) && ctx.Err() == nil {
		time.Sleep(fullPause) // a channel that is failing refuses at once
		err = s.in.Submit(context.WithoutCancel(ctx), part())
	}
	switch {
	case err == nil:
	case errors.Is(err, pipeline.ErrTooLarge) && to-from == 1:
		s.reject(b.At(from), "the line is larger than a channel can ever hold", s.lineOf[from])
	case errors.Is(err, pipeline.ErrTooLarge):
		s.submit(ctx, b, from, (from+to)/2)
		s.submit(ctx, b, (from+to)/2, to)
	default:
		if errors.Is(err, pipeline.ErrFull) {
			listen.Send(s.in, part())
		}
		for _, line := range s.lineOf[from:to] {
			s.replies[line] = stopping
		}
	}
}

// reject dead-letters a copy of an event that is too long.
func (s *session) reject(e pipeline.Event, reason string, line int) {
	b := pipeline.NewBatch()
	b.AddCopy(e).Fail(reason)
	listen.Send(s.in, b)
	s.replies[line] = s.tooLong()
}
