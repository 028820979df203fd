// Package throttle lets a number of events pass for each key in a period, and drops or marks the rest.
package throttle

import (
	"context"
	_ "embed" // for the sample
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/zeebo/xxh3"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/clock"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

//go:embed sample.toml
var sample string

// Interceptor is the type throttle.
var Interceptor = pipeline.DefineInterceptor[throttle]("throttle", sample)

var marked = []byte("true")

type throttle struct {
	document.Shared
	Limit      int64                 `toml:"limit,required" min:"1"`
	Period     time.Duration         `toml:"period,required" min:"1ms"`
	Key        expression.Expression `toml:"key"`
	MarkHeader string                `toml:"mark_header"`
	MaxKeys    int                   `toml:"max_keys" default:"100000" min:"1" max:"10000000"`
	failure.Policy

	evaluator expression.Evaluator
	// counters go by the hash of a key, so that a long key takes no more memory than a short one.
	counters             *simplelru.LRU[xxh3.Uint128, *counter]
	throttled, forgotten *atomic.Int64
}

func (*throttle) Traits() pipeline.InterceptorTraits {
	return pipeline.InterceptorTraits{Sequential: true}
}

func (t *throttle) Open(_ context.Context, env pipeline.Env) (err error) {
	t.throttled = env.Metrics.Counter("throttled")
	t.forgotten = env.Metrics.Counter("forgotten_keys")
	t.counters, err = simplelru.NewLRU[xxh3.Uint128, *counter](t.MaxKeys, nil)
	return err
}

// Intercept lets replayed dead letters pass. They come all at once, so most would be dropped for good.
func (t *throttle) Intercept(ctx context.Context, b *pipeline.Batch) error {
	if pipeline.IsReplay(ctx) {
		return nil
	}
	now := clock.Now().UnixMilli()
	return t.Each(b, func(e pipeline.Event) error {
		at := timeOf(e, now)
		c, err := t.counterOf(e, at)
		if err != nil {
			return fmt.Errorf("key: %w", err)
		}
		if c.add(at, t.Period.Milliseconds()) <= t.Limit {
			return nil
		}
		t.throttled.Add(1)
		if t.MarkHeader == "" {
			e.Drop()
		} else {
			e.SetHeader(t.MarkHeader, marked)
		}
		return nil
	})
}

// timeOf prefers an event's own time, so that a backlog which is read quickly does not count as a burst.
func timeOf(e pipeline.Event, now int64) (millis int64) {
	if header := e.Header("timestamp"); header != nil {
		if own, err := format.ParseTimestamp(header); err == nil {
			return own
		}
	}
	return now
}

func (t *throttle) counterOf(e pipeline.Event, at int64) (_ *counter, err error) {
	var key []byte
	if !t.Key.IsZero() {
		t.evaluator.Lenient = true
		key, err = t.evaluator.Text(&t.Key, e)
	}
	if err != nil {
		return nil, err
	}
	hash := xxh3.Hash128(key)
	c, known := t.counters.Get(hash)
	if known {
		return c, nil
	}
	c = &counter{start: at}
	if evicted := t.counters.Add(hash, c); evicted {
		t.forgotten.Add(1)
	}
	return c, nil
}

// OnlyThins lets broken JSON through the key "when".
func (*throttle) OnlyThins() {}
