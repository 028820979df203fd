// Package reduce gathers events into groups, and makes one row of each group.
//
// An event becomes a part of its group, stored under its time. Once the watermark has passed a part, a timer folds it
// into the group's open row. So rows are built in the order of time, however the events came. Where no rule can
// tell two events apart, they share a part, and a window that only counts keeps one key.
package reduce

import (
	"bytes"
	"context"
	_ "embed" // for the sample
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/sluice-stream/sluice/filters/builtin/internal/failure"
	"github.com/sluice-stream/sluice/filters/builtin/internal/keyed"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/state"
)

//go:embed sample.toml
var sample string

// Interceptor is the type reduce.
var Interceptor = pipeline.DefineInterceptor[reducer]("reduce", sample)

type reducer struct {
	document.Shared
	GroupBy    []string       `toml:"group_by"`
	Window     *time.Duration `toml:"window" min:"1ms"`
	Gap        *time.Duration `toml:"gap" min:"1ms"`
	Timeout    *time.Duration `toml:"timeout" min:"1ms"`
	StartsWhen string         `toml:"starts_when"`
	EndsWhen   string         `toml:"ends_when"`
	MaxEvents  *int64         `toml:"max_events" min:"1"`
	Fields     []fieldKeys    `toml:"fields" item:"field"`
	MaxBytes   pipeline.Bytes `toml:"max_bytes" default:"1MiB" min:"1KiB" max:"8MiB"`
	KeepEvents bool           `toml:"keep_events"`
	failure.Policy
	state.Settings

	layout *layout
	reader reader
	// formerLayouts are those of earlier configs whose groups were still open, by their prefix.
	formerLayouts map[string]*layout

	log                        *slog.Logger
	rows, partialRows, keyless keyed.Counter
	watch                      keyed.Watch
}

func (r *reducer) Check(pipeline.Env) error {
	return errors.Join(r.compile(), r.Settings.Check())
}

func (r *reducer) KeptState() (*state.Settings, bool) { return &r.Settings, true }

func (r *reducer) Open(_ context.Context, env pipeline.Env) error {
	r.formerLayouts = map[string]*layout{}
	r.log = env.Log
	r.rows.Metric = env.Metrics.Counter("rows")
	r.partialRows.Metric = env.Metrics.Counter("partial_rows")
	r.keyless.Metric = env.Metrics.Counter("keyless")
	r.watch = keyed.Watch{Log: env.Log, Warning: "no event so far has had a group, so all have passed unchanged; check the fields in group_by"}
	return nil
}

func (r *reducer) Intercept(ctx context.Context, _ *pipeline.Batch) error {
	run := state.From(ctx)
	return keyed.Steps{
		Policy:   r.Policy,
		Event:    func(e pipeline.Event) error { return r.onEvent(run, e) },
		Timer:    func(t state.Timer) error { return r.onTimer(run, t) },
		Counters: []*keyed.Counter{&r.rows, &r.partialRows, &r.keyless},
	}.Run(run)
}

func (r *reducer) onEvent(run *state.Run, e pipeline.Event) error {
	id, hasKey, err := r.reader.groupOf(e)
	if err != nil {
		return fmt.Errorf("group_by: %w", err)
	}
	r.watch.Note(hasKey)
	if !hasKey {
		r.keyless.Count()
		return nil
	}
	part, err := r.reader.partOf(e, run.Time())
	if err != nil {
		return err
	}
	if err := r.noteLayout(run); err != nil {
		return err
	}

	// Timers get ahead of the watermark when a stream is idle, and when its windows are closed.
	firedUntil := timeAt(run, firedKey)
	deadline, _ := r.layout.deadline(part)
	id.late = deadline <= max(run.Watermark(), firedUntil)
	if id.late || part.first < firedUntil && !r.layout.isPlainWindow() {
		part.flags |= partial
	}
	g := group{run: run, layout: r.layout, id: id, maxBytes: int64(r.MaxBytes)}
	if err := g.add(part); err != nil {
		return err
	}
	if !r.KeepEvents {
		e.Drop()
	}
	return nil
}

func (r *reducer) onTimer(run *state.Run, timer state.Timer) error {
	if bytes.Equal(timer.Key, horizonKey) {
		return nil
	}
	prefix, id, ok := parseKey(timer.Key)
	if !ok {
		return keyed.ErrForeignTimer
	}
	if err := raise(run, firedKey, timer.At); err != nil {
		return err
	}
	layout, err := r.layoutOf(run, prefix)
	if err != nil {
		return err
	}
	g := group{run: run, layout: layout, id: id, maxBytes: int64(r.MaxBytes)}
	closed, err := g.advance(timer.At)
	if closed == nil || err != nil {
		return err
	}
	if r.spansChange(run, layout, closed.summary) {
		closed.flags |= partial
	}
	closed.emit(run, layout)
	r.rows.Count()
	if closed.flags&partial != 0 {
		r.partialRows.Count()
	}
	return nil
}
