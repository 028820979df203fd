// Package generate holds the sources that make up their events, for trying and loading a pipeline.
package generate

import (
	"bytes"
	"context"
	_ "embed"
	"strconv"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

var (
	//go:embed seq.toml
	seqSample string
	//go:embed stress.toml
	stressSample string
)

// The sources of type "seq" and "stress".
var (
	Seq    = pipeline.DefineSource[seq]("seq", seqSample)
	Stress = pipeline.DefineSource[stress]("stress", stressSample)
)

type seq struct{ pace }

func (s *seq) Run(ctx context.Context, in pipeline.Intake) error {
	var digits [20]byte
	return s.run(ctx, in, func(n int64) []byte { return strconv.AppendInt(digits[:0], n, 10) })
}

type stress struct {
	Size pipeline.Bytes `toml:"size" default:"500B" max:"128MiB"`
	pace
}

func (s *stress) Run(ctx context.Context, in pipeline.Intake) error {
	body := bytes.Repeat([]byte{0x7F}, int(s.Size))
	return s.run(ctx, in, func(int64) []byte { return body })
}

// pace holds the keys that both sources have.
type pace struct {
	Count int64   `toml:"count" min:"0"`
	Rate  float64 `toml:"rate" min:"0" max:"1e9"`

	env pipeline.Env
}

func (p *pace) Open(_ context.Context, env pipeline.Env) error {
	p.env = env
	return nil
}

// run sends the events that are due, and sleeps when none is. After a full channel has delayed it, it sends faster
// until it has caught up.
func (p *pace) run(ctx context.Context, in pipeline.Intake, body func(n int64) []byte) error {
	if p.env.Drain && p.Count == 0 {
		p.env.Log.Warn("a source with no count holds nothing to drain")
		return nil
	}
	start := time.Now()
	size := in.BatchSize()
	left := func(n int64) bool { return p.Count == 0 || n < p.Count }
	for n := int64(0); left(n) && ctx.Err() == nil; {
		elapsed := time.Since(start).Seconds()
		due := func() bool { return p.Rate == 0 || float64(n) <= elapsed*p.Rate }
		if !due() {
			seconds := min(float64(n)/p.Rate-elapsed, 60)
			wait := time.Duration(seconds * float64(time.Second))
			select {
			case <-ctx.Done():
			case <-time.After(max(wait, time.Millisecond)):
			}
			continue
		}
		b := pipeline.NewBatch()
		for ; left(n) && due() && !b.Full(size); n++ {
			b.Add(body(n))
		}
		if err := in.Send(b); err != nil {
			return err
		}
	}
	return nil
}
