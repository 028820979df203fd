package rehearsal

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/preview"
)

// Split returns the events that the source makes of text. file, which may be empty, is where the text stands.
func (r *Run) Split(ctx context.Context, text, file string) ([]*pipeline.Batch, error) {
	source, ok := r.source.Probe.(preview.TextSource)
	if !ok {
		return nil, fmt.Errorf("%s is of type %s, and a case gives it events; write in instead of lines", r.source, r.source.Type)
	}
	headers, err := r.fileHeaders(file)
	if err != nil {
		return nil, err
	}
	in := &collector{headers: headers}
	err = source.Stream(ctx, strings.NewReader(text), in, r.log)
	return in.batches, err
}

// fileHeaders returns an event with the headers that the source gives to those of a file.
func (r *Run) fileHeaders(file string) (pipeline.Event, error) {
	b := pipeline.NewBatch()
	source, readsFiles := r.source.Probe.(preview.FileSource)
	if file != "" && !filepath.IsAbs(file) {
		file = filepath.Join(r.dir, file)
	}
	var err error
	if readsFiles {
		err = source.PreviewFile(b, file)
	} else if file != "" {
		err = fmt.Errorf("%s reads no files; remove the key file", r.source)
	}
	return b.Add(nil), err
}

// collector is as much of an intake as a [preview.TextSource] uses.
type collector struct {
	pipeline.Intake
	headers pipeline.Event
	batches []*pipeline.Batch
}

func (*collector) BatchSize() pipeline.Size { return pipeline.Size{Events: 1, Bytes: math.MaxInt32} }

func (c *collector) Send(b *pipeline.Batch) error {
	for e := range b.All() {
		for name, value := range c.headers.Headers() {
			if e.Header(string(name)) == nil {
				e.SetHeader(string(name), value)
			}
		}
	}
	c.batches = append(c.batches, b)
	return nil
}
