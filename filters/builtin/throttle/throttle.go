// Package throttle lets a number of events pass for each key in a period, and drops or marks the rest.
package throttle

import (
	"context"
	_ "embed" // for the sample
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/keyed"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/expression"
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/state"
)

//go:embed sample.toml
var sample string

// Interceptor is the type throttle.
var Interceptor = pipeline.DefineInterceptor[throttle]("throttle", sample)

var marked = []byte("true")

// throttle stores a count for each key and period.
type throttle struct {
	document.Shared
	Limit      int64         `toml:"limit,required" min:"1"`
	Period     time.Duration `toml:"period,required" min:"1ms"`
	Key        string        `toml:"key"`
	MarkHeader string        `toml:"mark_header"`
	failure.Policy
	state.Settings

	expression *expression.Expression // nil without a key
	evaluator  expression.Evaluator
	prefix     string
	key        []byte // scratch space
	throttled  *atomic.Int64
}

func (t *throttle) Check(pipeline.Env) (err error) {
	if t.Key != "" {
		t.expression, err = expression.Compile(t.Key)
	}
	if err != nil {
		return pipeline.KeyErrorf("key", "%w", err)
	}
	t.evaluator.Lenient = true
	t.prefix = keyed.Prefix("t1", t.Key, t.Period.String())
	return t.Settings.Check()
}

func (t *throttle) KeptState() (*state.Settings, bool) { return &t.Settings, false }

// OnlyThins lets broken JSON through the key "when".
func (*throttle) OnlyThins() {}

func (t *throttle) Open(_ context.Context, env pipeline.Env) error {
	t.throttled = env.Metrics.Counter("throttled")
	return nil
}

// Intercept lets replayed dead letters pass. They come all at once, so most would be dropped for good.
func (t *throttle) Intercept(ctx context.Context, _ *pipeline.Batch) error {
	run := state.From(ctx)
	isReplay := pipeline.IsReplay(ctx)
	return keyed.Steps{Policy: t.Policy, Event: func(e pipeline.Event) error {
		if isReplay {
			return nil
		}
		return t.judge(run, e)
	}}.Run(run)
}

func (t *throttle) judge(run *state.Run, e pipeline.Event) error {
	count, err := t.count(run, e)
	if err != nil || count <= t.Limit {
		return err
	}
	t.throttled.Add(1)
	if t.MarkHeader == "" {
		e.Drop()
	} else {
		e.SetHeader(t.MarkHeader, marked)
	}
	return nil
}

// count counts an event, and returns how many its key has had in that period.
func (t *throttle) count(run *state.Run, e pipeline.Event) (_ int64, err error) {
	var text []byte
	if t.expression != nil {
		text, err = t.evaluator.Text(t.expression, e)
	}
	if err != nil {
		return 0, fmt.Errorf("key: %w", err)
	}
	period := t.Period.Milliseconds()
	t.key = append(t.key[:0], t.prefix...)
	t.key = strconv.AppendInt(t.key, keyed.Floor(run.Time(), period), 10)
	t.key = keyed.AppendText(t.key, text)
	return run.Add(t.key, 1, keyed.Lifetime(run, period))
}
