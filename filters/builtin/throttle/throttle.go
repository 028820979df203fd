// Package throttle lets a number of events pass for each key in a period, and drops or marks the rest.
package throttle

import (
	"context"
	_ "embed" // for the sample
	"fmt"
	"strconv"
	"time"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/keyed"
	"github.com/sluice-stream/sluice/pipeline"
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
	Key        []string      `toml:"key"`
	MarkHeader string        `toml:"mark_header"`
	failure.Policy
	state.Settings

	identity  *keyed.Key // nil without a key
	prefix    string
	key       []byte // scratch space
	throttled keyed.Counter
	watch     keyed.Watch
}

func (t *throttle) Check(pipeline.Env) (err error) {
	source := keyed.KeySource(t.Key)
	if source != "" {
		t.identity, err = keyed.CompileKey(source)
	}
	if err != nil {
		return err
	}
	t.prefix = keyed.Prefix("t1", source, t.Period.String())
	return t.Settings.Check()
}

func (t *throttle) KeptState() (*state.Settings, bool) { return &t.Settings, false }

// OnlyThins lets broken JSON through the key "when".
func (*throttle) OnlyThins() {}

func (t *throttle) Open(_ context.Context, env pipeline.Env) error {
	t.throttled.Metric = env.Metrics.Counter("throttled")
	t.watch = keyed.Watch{Log: env.Log, Warning: "no event so far has had a whole key, so unrelated events may share a limit; check the fields in key"}
	return nil
}

// Intercept lets replayed dead letters pass. They come all at once, so most would be dropped for good.
func (t *throttle) Intercept(ctx context.Context, _ *pipeline.Batch) error {
	run := state.From(ctx)
	isReplay := pipeline.IsReplay(ctx)
	onEvent := func(e pipeline.Event) error {
		if isReplay {
			return nil
		}
		return t.judge(run, e)
	}
	return keyed.Steps{Policy: t.Policy, Event: onEvent, Counters: []*keyed.Counter{&t.throttled}}.Run(run)
}

func (t *throttle) judge(run *state.Run, e pipeline.Event) error {
	count, err := t.count(run, e)
	if err != nil || count <= t.Limit {
		return err
	}
	t.throttled.Count()
	if t.MarkHeader == "" {
		e.Drop()
	} else {
		e.SetHeader(t.MarkHeader, marked)
	}
	return nil
}

// count counts an event, and returns how many its key has had in that period.
func (t *throttle) count(run *state.Run, e pipeline.Event) (int64, error) {
	text, err := t.keyOf(e)
	if err != nil {
		return 0, fmt.Errorf("key: %w", err)
	}
	period := t.Period.Milliseconds()
	t.key = append(t.key[:0], t.prefix...)
	t.key = strconv.AppendInt(t.key, keyed.Floor(run.Time(), period), 10)
	t.key = keyed.AppendText(t.key, text)
	return run.Add(t.key, 1, keyed.Lifetime(run, period))
}

func (t *throttle) keyOf(e pipeline.Event) ([]byte, error) {
	if t.identity == nil {
		return nil, nil
	}
	text, err := t.identity.Of(e)
	if err == nil {
		t.watch.Note(!t.identity.IsMissing(text))
	}
	return text, err
}
