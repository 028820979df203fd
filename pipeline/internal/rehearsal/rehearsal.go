// Package rehearsal runs events through a config with no source, channel or destination open. The filters and the
// routing are the agent's own, and each sink says what it would write.
package rehearsal

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/batches"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/preview"
)

// Setup is a config that was loaded offline.
type Setup struct {
	Config *config.Config
	// TempDir stands for the data directory.
	TempDir string
	Log     *slog.Logger
}

// Names are those that a case at one source may use.
type Names struct {
	// Outputs are the sinks that its events can reach, and its channels that have no sink in this config.
	Outputs []string
	// Filters are its interceptors, its selector, and the interceptors of its channels.
	Filters []string
}

// Run is one source's filters, open, and what has come of its events so far.
type Run struct {
	Names
	// Written holds the records of each output.
	Written map[string][]preview.Record
	Failed  []Failure
	// Steps tells all that happened, in order, if the run explains.
	Steps []Step

	source  *config.Source
	dir     string
	log     *slog.Logger
	outputs []output
	flow    *flow.Rehearsal
	explain bool
	sent    int64
}

// Failure is a dead letter.
type Failure struct{ By, Reason string }

// Step is one thing that a component did. It has one of Effects, Record and Note.
type Step struct {
	Kind pipeline.Kind
	Name string
	// Effects are a filter's. A source has one, with only In.
	Effects []batches.Effect
	Record  *preview.Record
	Note    string
}

// Sources returns the names of the config's sources.
func (s Setup) Sources() (names []string) {
	for _, source := range s.Config.Sources {
		names = append(names, source.Name)
	}
	return names
}

// Open starts a run at one of [Setup.Sources]. The caller closes it.
func (s Setup) Open(ctx context.Context, source string, explain bool) (*Run, error) {
	r := &Run{
		source:  s.Config.Sources[slices.Index(s.Sources(), source)],
		dir:     s.Config.Dir,
		log:     s.Log.With("source", source),
		explain: explain,
		Written: map[string][]preview.Record{},
	}
	for _, step := range slices.Concat(r.source.Steps, r.source.ChannelSteps) {
		if missing := step.Missing(); len(missing) > 0 {
			return nil, &MissingError{Component: step.String(), Name: missing[0]}
		}
		r.Filters = append(r.Filters, step.Name)
	}
	r.outputs = outputsOf(s.Config, r.source)
	for _, o := range r.outputs {
		r.Outputs = append(r.Outputs, o.name)
	}
	var err error
	r.flow, err = flow.NewRehearsal(ctx, s.Config, r.source, s.newStage)
	if err != nil {
		return nil, err
	}
	if explain {
		r.flow.Explain = r.noteFilter
	}
	return r, nil
}

// MissingError says that a filter needs a variable or a secret file, whose value would change the result.
type MissingError struct {
	Component string
	// Name is "${VAR}", or a file's path.
	Name string
}

func (e *MissingError) Error() string { return fmt.Sprintf("%s needs %s", e.Component, e.Name) }

func (s Setup) newStage(c *config.Component) *stage.Stage {
	env := pipeline.NewEnv(c.Name, s.Log.With(string(c.Kind), c.Name))
	env.ConfigDir = s.Config.Dir
	env.DataDir = filepath.Join(s.TempDir, string(c.Kind), c.Name)
	env.CacheDir = filepath.Join(s.TempDir, "cache")
	return stage.New(c, stage.NewRecord(env))
}

// Send takes the events of b all the way, one after another. It gives them ids that are the same in every run.
// An error says that a filter cannot work, and ends the run.
func (r *Run) Send(b *pipeline.Batch) error {
	for _, failure := range b.Failures() {
		r.fail(pipeline.KindSource, r.source.Name, failure.Reason)
	}
	for e := range b.All() {
		one := pipeline.NewBatch()
		copied := one.AddCopy(e)
		copied.SetID(pipeline.DeriveID(r.source.Name, r.source.IDSalt).At(r.sent))
		r.sent++
		r.note(Step{Kind: pipeline.KindSource, Name: r.source.Name, Effects: []batches.Effect{{In: batches.SnapshotOf(copied)}}})
		if err := r.settle(func() (flow.Routed, error) { return r.flow.Send(one) }); err != nil {
			return err
		}
	}
	return nil
}

// settle runs the filters, and gives the outputs what comes of that.
func (r *Run) settle(filter func() (flow.Routed, error)) error {
	unrouted := r.unrouted()
	routed, err := filter()
	if err != nil {
		return err
	}
	if r.unrouted() > unrouted {
		r.note(Step{Kind: pipeline.KindSelector, Name: r.source.Selector, Note: "dropped, since it chose no channel"})
	}
	for _, letter := range routed.Letters {
		r.failAt(letter.Stage, letter.Reason)
	}
	for _, o := range r.outputs {
		if events := routed.Copies[o.channel]; events != nil {
			r.write(o, events)
		}
	}
	return nil
}

// unrouted counts the events that the selector has dropped for want of a route.
func (r *Run) unrouted() int64 {
	if r.source.Selector == "" {
		return 0
	}
	last := len(r.source.Steps) - 1
	if !r.source.Steps[last].DropUnrouted {
		return 0
	}
	return r.flow.Filters()[last].Env.Metrics.Counter("unrouted").Load()
}

// Dropped returns how many events each filter has dropped, if any.
func (r *Run) Dropped() map[string]int64 {
	dropped := map[string]int64{}
	for _, filter := range r.flow.Filters() {
		if n := r.flow.Dropped(filter); n > 0 {
			dropped[filter.Name] += n
		}
	}
	return dropped
}

// Metric returns the sum of a metric over the filters.
func (r *Run) Metric(name string) (sum int64) {
	for _, filter := range r.flow.Filters() {
		for _, reading := range filter.Env.Metrics.Read() {
			if reading.Name == name {
				sum += reading.Value
			}
		}
	}
	return sum
}

// Close closes the filters.
func (r *Run) Close() error { return r.flow.Close() }
