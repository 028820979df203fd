package taildir

import (
	"context"

	"github.com/sluice-stream/sluice/pipeline"
)

// output gathers the lines of one turn into batches, and sends them.
type output struct {
	t   *tailer
	f   *file
	b   *pipeline.Batch
	err error
}

func (o *output) batch() *pipeline.Batch {
	if o.b == nil {
		o.b = pipeline.NewBatch()
		o.t.SharePath(o.b, o.f.path())
		for _, header := range o.t.headerNames {
			o.b.Share(header, []byte(o.t.Headers[header]))
		}
		group, _ := o.t.patterns.groupFor(string(o.f.id.Path))
		for _, header := range group.headerNames {
			o.b.Share(header, []byte(group.headers[header]))
		}
		if o.t.FileHeader != "" {
			o.b.Share(o.t.FileHeader, []byte(o.f.id.Path))
		}
	}
	return o.b
}

func (o *output) split(ctx context.Context, block []byte) {
	size := o.t.in.BatchSize()
	for len(block) > 0 && o.err == nil && !o.f.retired {
		block = o.f.splitter.Split(o.batch(), block, size)
		if o.b.Full(size) {
			o.send(ctx)
		}
	}
}

// send sends the lines gathered so far. The watcher may run meanwhile.
func (o *output) send(ctx context.Context) {
	b := o.b
	f := o.f
	if b == nil {
		return
	}
	o.b = nil
	if o.err != nil {
		b.Release()
		return
	}
	if state := f.splitter.State(); state != f.id.Text {
		f.id.Text = state
		f.save()
	}
	next := f.splitter.Offset()
	cursor := f.splitter.Cursor()
	if b.Len() == 0 && next == f.origin.Next() {
		b.Release()
		return
	}
	o.t.unlocked(func() { o.err = f.origin.SendWithCursor(ctx, b, next, cursor) })
}
