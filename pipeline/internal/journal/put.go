package journal

import (
	"context"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Reserve implements [transaction.Channel].
func (j *Journal) Reserve(ctx context.Context, size pipeline.Size) (transaction.Reservation, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.room.Reserve(ctx, &j.mu, size, func() pipeline.Size { return j.backlog.Size }); err != nil {
		return nil, err
	}
	return &reservation{j, size}, nil
}

type reservation struct {
	journal *Journal
	size    pipeline.Size
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (r *reservation) Commit(_ context.Context, put transaction.Put) error {
	buf := buffers.Get().(*[]byte)
	defer buffers.Put(buf)
	if size := int(r.size.Bytes) + 8*r.size.Events; size > cap(*buf) {
		*buf = make([]byte, 0, size+size/2) // in one step, where append would leave five times that as garbage
	}
	req := &request{put: put, reserved: &r.size}
	req.record, req.events = encodePut(*buf, put, time.Now())
	*buf = req.record

	r.journal.mu.Lock()
	defer r.journal.mu.Unlock()
	return r.journal.await(req)
}

func (r *reservation) Rollback() {
	r.journal.mu.Lock()
	defer r.journal.mu.Unlock()
	r.journal.room.Free(&r.size)
}
