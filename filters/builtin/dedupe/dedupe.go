// Package dedupe drops the events whose key it has seen a short time before.
package dedupe

import (
	"context"
	_ "embed" // for the sample
	"encoding/binary"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/keyed"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/state"
)

//go:embed sample.toml
var sample string

// Interceptor is the type dedupe.
var Interceptor = pipeline.DefineInterceptor[dedupe]("dedupe", sample)

var marked = []byte("true")

// dedupe stores, for each key, the time of the latest event that passed.
type dedupe struct {
	document.Shared
	Key        []string      `toml:"key,required"`
	Within     time.Duration `toml:"within,required" min:"1ms"`
	MarkHeader string        `toml:"mark_header"`
	failure.Policy
	state.Settings

	identity            *keyed.Key
	prefix              string
	key, value          []byte // scratch space
	duplicates, keyless keyed.Counter
	watch               keyed.Watch
}

func (d *dedupe) Check(pipeline.Env) (err error) {
	source := keyed.KeySource(d.Key)
	d.identity, err = keyed.CompileKey(source)
	if err != nil {
		return err
	}
	d.prefix = keyed.Prefix("d1", source)
	return d.Settings.Check()
}

func (d *dedupe) KeptState() (*state.Settings, bool) { return &d.Settings, false }

// OnlyThins lets broken JSON through the key "when".
func (*dedupe) OnlyThins() {}

func (d *dedupe) Open(_ context.Context, env pipeline.Env) error {
	d.duplicates.Metric = env.Metrics.Counter("duplicates")
	d.keyless.Metric = env.Metrics.Counter("keyless")
	d.watch = keyed.Watch{Log: env.Log, Warning: "no event so far has had a key, so all have passed; check the fields in key"}
	return nil
}

func (d *dedupe) Intercept(ctx context.Context, _ *pipeline.Batch) error {
	run := state.From(ctx)
	return keyed.Steps{
		Policy:   d.Policy,
		Event:    func(e pipeline.Event) error { return d.judge(run, e) },
		Counters: []*keyed.Counter{&d.duplicates, &d.keyless},
	}.Run(run)
}

func (d *dedupe) judge(run *state.Run, e pipeline.Event) error {
	text, err := d.identity.Of(e)
	if err != nil {
		return fmt.Errorf("key: %w", err)
	}
	hasKey := !d.identity.IsMissing(text)
	d.watch.Note(hasKey)
	if !hasKey {
		d.keyless.Count()
		return nil
	}
	d.key = keyed.AppendText(append(d.key[:0], d.prefix...), text)
	stored, found := run.Get(d.key)
	if !found {
		return d.remember(run)
	}

	passedAt, _ := binary.Varint(stored)
	within := d.Within.Milliseconds()
	switch age := run.Time() - passedAt; {
	case age >= within:
		return d.remember(run)
	case age <= -within:
		return nil // it is far older than the one that passed
	}
	d.duplicates.Count()
	if d.MarkHeader == "" {
		e.Drop()
	} else {
		e.SetHeader(d.MarkHeader, marked)
	}
	return nil
}

func (d *dedupe) remember(run *state.Run) error {
	d.value = binary.AppendVarint(d.value[:0], run.Time())
	return run.Put(d.key, d.value, keyed.Lifetime(run, d.Within.Milliseconds()))
}
