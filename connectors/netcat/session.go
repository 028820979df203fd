package netcat

import (
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/sluice-stream/sluice/connectors/internal/lines"
	"github.com/sluice-stream/sluice/connectors/internal/listen"
	"github.com/sluice-stream/sluice/pipeline"
)

const (
	readSize = 32 << 10
	// A sender that has written bulkBytes without waiting for a reply is unlikely to be waiting now, so its pause must
	// be bulkPauseFactor times as long before replies start.
	bulkBytes       = 32 << 10
	bulkPauseFactor = 10
)

// session is one TCP connection. It gives the splitter only whole lines, so that unfinished ones stay within the
// source's limit on memory.
type session struct {
	*source
	in        pipeline.Intake
	stream    *listen.Stream
	deadlines deadlines
	splitter  *lines.Splitter
	size      pipeline.Size
	peer      []byte
	skipped   int64 // bytes of the unfinished line that were too many to hold

	batch   *pipeline.Batch
	pending []reply // one for each line of the batch, blank lines included
	lineOf  []int   // for each event, the index of its line in pending

	// replying is false once new lines get no reply. Replies to earlier lines may still be queued.
	replying bool
	// delayingReplies is true until the sender first pauses. A sender that closes with a reply unread resets the
	// connection, and its kernel then drops what it has yet to send. So no reply is written while the sender may be in
	// the middle of sending.
	delayingReplies bool
	queuedReplies   replyQueue
}

// handler is one run of the source on TCP.
type handler struct {
	source    *source
	in        pipeline.Intake
	deadlines deadlines
}

// Handle implements [listen.Handler].
func (h *handler) Handle(stream *listen.Stream) {
	s := &session{
		source:          h.source,
		in:              h.in,
		stream:          stream,
		deadlines:       h.deadlines,
		splitter:        h.source.newSplitter(),
		size:            h.in.BatchSize(),
		peer:            listen.Peer(stream).AppendTo(nil),
		replying:        h.source.AckEveryEvent,
		delayingReplies: h.source.FirstReplyDelay > 0,
	}
	s.run()
}

// followReload switches to the source that now owns the stream, which a reload changes. The new intake is used at once,
// and the new settings from the start of the next line.
func (s *session) followReload() {
	h := s.stream.Handler().(*handler)
	s.in = h.in
	s.deadlines = h.deadlines
	if h.source == s.source || s.stream.Unfinished.Len() > 0 {
		return
	}
	s.store()
	if h.source.AckEveryEvent != s.AckEveryEvent {
		s.replying = h.source.AckEveryEvent
		s.delayingReplies = h.source.FirstReplyDelay > 0
	}
	offset := s.splitter.Consumed()
	s.source = h.source
	s.size = h.in.BatchSize()
	s.splitter = s.newSplitter()
	s.splitter.Reset(offset)
	s.stream.StartMessage()
}

// run stores the lines that each read completes, until the stream ends.
func (s *session) run() {
	buffer := make([]byte, readSize)
	filled := 0
	var err error
	for err == nil {
		var n int
		n, err = s.read(buffer[filled:])
		s.followReload()
		filled += n
		aligned := int(s.Encoding.Align(int64(filled)))
		end := s.Encoding.LastLineEnd(buffer[:aligned])
		s.addLines(buffer[:end])
		s.store()
		s.hold(buffer[end:aligned])
		filled = copy(buffer, buffer[aligned:filled])
		if !s.delayingReplies || len(s.queuedReplies) > maxRuns {
			s.reply()
		}
		if s.AckEveryEvent && !s.replying && len(s.queuedReplies) == 0 {
			_ = s.stream.CloseWrite() // so that no sender waits for a reply; if this fails, so does the read
		}
	}
	if errors.Is(err, syscall.ECONNRESET) && s.AckEveryEvent && !s.delayingReplies {
		s.env.Log.Warn("a sender reset its connection, and so dropped anything that it had yet to send; "+
			"if it never reads its replies, set ack_every_event = false", "peer", string(s.peer))
	}
	s.hold(buffer[:filled])
	s.finish(errors.Is(err, io.EOF))
	s.reply()
}

func (s *session) read(p []byte) (int, error) {
	if !s.delayingReplies || len(s.queuedReplies) == 0 {
		return s.stream.Read(p)
	}
	pause := s.FirstReplyDelay
	if s.splitter.Consumed() >= bulkBytes {
		pause *= bulkPauseFactor
	}
	n, err := s.stream.ReadWithin(p, pause)
	if errors.Is(err, listen.ErrPaused) {
		s.delayingReplies = false
		return n, nil
	}
	return n, err
}

// hold adds part to the unfinished line, up to the limit on its length.
func (s *session) hold(part []byte) {
	keep := min(len(part), s.maxHeld()-s.stream.Unfinished.Len())
	s.stream.Unfinished.Append(part[:keep])
	s.skipped += int64(len(part) - keep)
}

// addLines adds the unfinished line, which block ends, and the other lines of block.
func (s *session) addLines(block []byte) {
	if len(block) > 0 && s.stream.Unfinished.Len() > 0 {
		end := s.firstLineEnd(block)
		s.addUnfinished(block[:end], end-s.unit())
		block = block[end:]
		s.followReload()
	}
	for len(block) > 0 {
		if s.currentBatch().Full(s.size) {
			s.store()
		}
		block = s.splitter.Split(s.currentBatch(), block, pipeline.Size{}) // any batch is full, so it takes one line
		s.expect(stored)
	}
}

// firstLineEnd returns the length of the first line of a block that has one.
func (s *session) firstLineEnd(block []byte) int {
	unit := s.unit()
	end := unit
	for s.Encoding.LastLineEnd(block[end-unit:end]) == 0 {
		end += unit
	}
	return end
}

// addUnfinished completes the unfinished line with end, and adds it to the batch. endText is the length of end without
// its line feed.
func (s *session) addUnfinished(end []byte, endText int) {
	b := s.currentBatch()
	offset := s.splitter.Consumed()
	held := int64(s.stream.Unfinished.Len()) + s.skipped
	whole := s.skipped == 0
	s.skipped = 0

	line, err := s.stream.Unfinished.Take(end)
	answer := stored
	switch {
	case err != nil:
		s.in.Lose(1, err.Error())
		answer = lost
	case whole:
		s.splitter.Split(b, line, unlimited)
		s.splitter.Finish(b)
	default:
		b.Add(line[:s.maxKept()]).FailCut(fmt.Sprintf("the line at offset %d has %d bytes, and only the first %d are kept here; "+
			"raise the source's max_event_size to accept such lines", offset, held+int64(endText), s.maxKept()))
	}
	s.splitter.Reset(offset + held + int64(len(end)))
	s.expect(answer)
}

// finish stores the last line. If the sender did not end the stream itself, that line is only a part.
func (s *session) finish(endedBySender bool) {
	if s.stream.Unfinished.Len() == 0 {
		return
	}
	s.addUnfinished(nil, 0)
	if !endedBySender {
		s.replying = false
		for e := range s.batch.All() {
			e.FailCut("the connection was closed before the line's end came")
		}
	}
	s.store()
}

func (s *session) currentBatch() *pipeline.Batch {
	if s.batch == nil {
		s.batch = s.newBatch(s.peer)
	}
	return s.batch
}

// expect notes that a line has ended, and which reply it gets unless its event fails.
func (s *session) expect(r reply) {
	for len(s.lineOf) < s.batch.Len() {
		s.lineOf = append(s.lineOf, len(s.pending))
	}
	s.pending = append(s.pending, r)
}

// reply writes the queued replies.
func (s *session) reply() {
	if len(s.queuedReplies) == 0 {
		return
	}
	s.delayingReplies = false
	if err := s.queuedReplies.flush(s.stream); err != nil {
		s.replying = false
		s.env.Log.Debug("a sender does not take its replies, and gets no more", "peer", string(s.peer), "error", err)
	}
}
