package java

import (
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/sluice-stream/sluice/pipeline"
)

// largeReply is the size from which a reply's memory is worth reusing.
const largeReply = 16 << 10

// answer is a reply, or the exception that came in its place.
type answer struct {
	data   []byte
	failed bool
}

func (j *jvm) readReplies(r io.Reader) {
	for {
		var head struct{ Length, Call, Failed uint32 }
		if binary.Read(r, binary.BigEndian, &head) != nil {
			return
		}
		if head.Length > maxReply {
			j.kill(errors.New("a plugin returned more than 512 MiB at once"))
			return
		}
		data := j.buffer(int(head.Length))
		if _, err := io.ReadFull(r, data); err != nil {
			return
		}
		j.mu.Lock()
		if caller := j.waiting[int(head.Call)]; caller != nil {
			caller <- answer{data, head.Failed != 0}
			delete(j.waiting, int(head.Call))
		}
		j.mu.Unlock()
	}
}

func (j *jvm) buffer(size int) []byte {
	if size < largeReply {
		return make([]byte, size)
	}
	if old, ok := j.buffers.Get().(*[]byte); ok && cap(*old) >= size {
		return (*old)[:size]
	}
	return make([]byte, size, size+size/8)
}

// recycle takes back the data of a reply, of which nothing may be used afterwards.
func (j *jvm) recycle(data []byte) {
	if len(data) >= largeReply {
		j.buffers.Put(&data)
	}
}

// call sends a request, and waits for its reply. If the JVM ends first, the error is an [endedError].
func (j *jvm) call(ctx context.Context, plugin, operation int, r request) (*reply, error) {
	answered := make(chan answer, 1)
	j.mu.Lock()
	j.lastCall = (j.lastCall + 1) % (1 << 30)
	call := j.lastCall
	j.waiting[call] = answered
	j.mu.Unlock()

	var head request
	for _, field := range []int{len(r), call, plugin, operation} {
		head.integer(field)
	}
	j.writing.Lock()
	_, _ = j.requests.Write(head) // a write fails only if the JVM is ending
	_, _ = j.requests.Write(r)
	j.writing.Unlock()

	select {
	case a := <-answered:
		if a.failed {
			return nil, thrown((&reply{data: a.data}).text())
		}
		return &reply{data: a.data}, nil
	case <-j.ended:
		return nil, j.cause
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// thrown returns the error for a plugin's own text, which may quote an event. Empty text means no error.
func thrown(text string) error {
	if text == "" {
		return nil
	}
	return errors.New("the plugin failed: " + pipeline.Private(text))
}
