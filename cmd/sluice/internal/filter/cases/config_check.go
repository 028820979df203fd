package cases

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/admin"
)

// Outcome is what came of a [ConfigCase].
type Outcome struct {
	// Stuck, if set, is why the events could not pass. An agent would hold the source back.
	Stuck error

	source  string
	run     *admin.Run
	dropped map[string]int64
}

// Run takes the case through new filters of a config that was loaded with its [Setting].
// An error is a mistake in the case, and has its place.
func (c ConfigCase) Run(ctx context.Context, config admin.Rehearsal, explain bool) (Outcome, error) {
	got, err := c.run(ctx, config, explain)
	if missing, ok := errors.AsType[*admin.MissingError](err); ok {
		fix := fmt.Sprintf(`secret_files = { %s = "a test value" }`, quote(missing.Name))
		if variable, ok := strings.CutPrefix(missing.Name, "${"); ok {
			fix = fmt.Sprintf(`env = { %s = "a test value" }`, strings.TrimSuffix(variable, "}"))
		}
		err = fmt.Errorf("%w; add %s to the case, or at the top of its file", err, fix)
	}
	if err != nil {
		return got, fmt.Errorf("%s: %w", c.Place, err)
	}
	return got, nil
}

func (c ConfigCase) run(ctx context.Context, config admin.Rehearsal, explain bool) (got Outcome, err error) {
	if got.source, err = choose("source", c.Source, config.Sources()); err != nil {
		return got, err
	}
	if got.run, err = config.Open(ctx, got.source, explain); err != nil {
		return got, err
	}
	defer func() { err = errors.Join(err, got.run.Close()) }()
	if err := c.checkNames(got); err != nil {
		return got, err
	}
	input, err := c.input(ctx, got.run)
	if err != nil {
		return got, err
	}
	got.Stuck = playConfig(got.run, input)
	got.dropped = got.run.Dropped()
	return got, nil
}

// choose returns name if it is among names. An empty one stands for the only one.
func choose(kind, name string, names []string) (string, error) {
	switch {
	case slices.Contains(names, name):
		return name, nil
	case name == "" && len(names) == 1:
		return names[0], nil
	case name == "":
		return "", fmt.Errorf("the case must name its %s; %s", kind, admin.Suggest("", names))
	}
	return "", fmt.Errorf("there is no %s %q; %s", kind, name, admin.Suggest(name, names))
}

// checkNames refuses a component that the case's events cannot reach, since nothing expected of it would be a test.
func (c ConfigCase) checkNames(got Outcome) error {
	var mistakes []error
	check := func(key, kind, name string, names []string) {
		if _, err := choose(kind, name, names); err != nil {
			mistakes = append(mistakes, fmt.Errorf("%s: after source %q, %w", key, got.source, err))
		}
	}
	for _, sink := range sortedKeys(c.out) {
		check("out", "sink", sink, got.run.Outputs)
	}
	for _, filter := range sortedKeys(c.droppedBy) {
		check("dropped", "interceptor or selector", filter, got.run.Filters)
	}
	for _, f := range c.failed {
		if f.by != "" {
			check("failed", "component", f.by, slices.Concat([]string{got.source}, got.run.Filters, got.run.Outputs))
		}
	}
	return errors.Join(mistakes...)
}

// move is a batch that the source would send, or else an action.
type move struct {
	batch *pipeline.Batch
	Action
}

func (c ConfigCase) input(ctx context.Context, run *admin.Run) (moves []move, err error) {
	if c.lines != nil {
		moves, err = c.splitLines(ctx, run)
	}
	for _, e := range slices.Concat(c.in, c.then) {
		m := move{Action: e.Action}
		if !e.IsAction() {
			m.batch = pipeline.NewBatch()
			e.AddTo(m.batch)
		} else if e.Tick && !run.Ticks() {
			return nil, errors.New("the case has a tick, but no filter of the source has asked for ticks; to fire timers, use advance or close_windows")
		}
		moves = append(moves, m)
	}
	return moves, err
}

func (c ConfigCase) splitLines(ctx context.Context, run *admin.Run) (moves []move, err error) {
	var text strings.Builder
	for _, line := range c.lines {
		text.WriteString(strings.TrimSuffix(line, "\n") + "\n")
	}
	batches, err := run.Split(ctx, text.String(), c.file)
	if err == nil && len(batches) == 0 {
		err = errors.New("the source makes no event of these lines")
	}
	for _, b := range batches {
		moves = append(moves, move{batch: b})
	}
	return moves, err
}

// playConfig ends as an agent stops: with the last tick, and with no timer fired early.
func playConfig(run *admin.Run, moves []move) error {
	for _, m := range moves {
		var err error
		if m.IsAction() {
			err = m.do(run)
		} else {
			err = run.Send(m.batch)
		}
		if err != nil {
			return err
		}
	}
	return run.Tick(true)
}

// Compare returns the lines that say how the outcome differs from the case: none for a pass.
// They may hold events' text as it is.
func (c ConfigCase) Compare(got Outcome) []string {
	if got.Stuck != nil {
		return []string{got.Stuck.Error()}
	}
	if !c.asserts {
		return append([]string{"the case expects nothing; add out, dropped or failed. This is what came of it:"}, got.results()...)
	}
	var report []string
	lacksOutput := false
	for _, name := range sortedKeys(c.out) {
		sink, _ := choose("sink", name, got.run.Outputs) // the run has checked it
		report = append(report, compareSink(sink, c.out[name], got)...)
		lacksOutput = lacksOutput || len(got.run.Written[sink]) < len(c.out[name])
	}
	report = append(report, diff("failed", c.failed, got.run.Failed, expectedFailure.accepts, expectedFailure.String, showFailure)...)

	total := int64(0)
	for _, n := range got.dropped {
		total += n
	}
	if c.dropped != nil && *c.dropped != total {
		report = append(report, "dropped:", fmt.Sprint("- ", *c.dropped), fmt.Sprint("+ ", total, " ", showCounts(got.dropped)))
	}
	wanted := maps.Clone(c.droppedBy)
	maps.DeleteFunc(wanted, func(_ string, n int64) bool { return n == 0 })
	if wanted != nil && !maps.Equal(wanted, got.dropped) {
		report = append(report, "dropped:", "- "+showCounts(c.droppedBy), "+ "+showCounts(got.dropped))
	}
	if len(report) == 0 {
		return nil
	}
	return append(report, timeHints(got.run.Metric, c.Now, lacksOutput)...)
}

// compareSink ends its diff with the first difference in words, which is hard to find in a long document.
func compareSink(sink string, want []expectedRecord, got Outcome) []string {
	written := got.run.Written[sink]
	report := diff("out."+sink, want, written, expectedRecord.accepts, expectedRecord.String, showRecord)
	if len(want) != len(written) {
		return append(report, fmt.Sprintf("The sink would write %d, not %d.", len(written), len(want)))
	}
	for i := range want {
		if why := want[i].mismatch(written[i]); why != "" {
			return append(report, fmt.Sprintf("In number %d, %s.", i+1, why))
		}
	}
	return nil
}

func (f expectedFailure) accepts(got admin.Failure) bool {
	return (f.by == "" || f.by == got.By) && strings.Contains(got.Reason, f.reason)
}

func showFailure(f admin.Failure) string {
	return expectedFailure{f.By, stableReason(f.Reason)}.String()
}

func showCounts(counts map[string]int64) string {
	var fields []string
	for _, name := range sortedKeys(counts) {
		fields = append(fields, fmt.Sprint(quoteKey(name), " = ", counts[name]))
	}
	return braces(fields)
}
