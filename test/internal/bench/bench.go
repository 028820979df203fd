// Package bench measures Sluice beside its peers. Each job runs its contenders in turn on the same access log,
// checks every line that they deliver, and does so again for each repeat.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sluice-stream/sluice/test/internal/bench/report"
)

// Bounds of [Options.Events].
const (
	DefaultEvents = 4_000_000
	minEvents     = 10_000
	maxEvents     = 100_000_000
)

// Options say what to run.
type Options struct {
	// Jobs holds names from [Jobs]. None means all.
	Jobs []string
	// Events is the size of Sluice's access log. Slower work gets a fixed share of it, and waits scale with it.
	Events int
	Repeat int
	// Sluice is the binary to measure. By default it is built from the checkout.
	Sluice string
	// Report takes the tables, and Progress a line for each run.
	Report, Progress io.Writer
}

// A job is one table.
type job struct {
	name, title string
	columns     []report.Column
	// prepare starts what the job needs, and gives it to [lab.closeAfterJob]. Ratios are to the first contender.
	prepare func(*lab, context.Context) ([]contender, error)
}

// A contender is one row. It runs in an empty directory, and fails if its output is wrong.
type contender struct {
	name string
	run  func(ctx context.Context, dir string) (report.Figures, error)
}

// Jobs returns the name of every job.
func Jobs() (names []string) {
	for _, j := range jobs {
		names = append(names, j.name)
	}
	return names
}

// Check says what is wrong with the options.
func (o Options) Check() error {
	for _, name := range o.Jobs {
		if !slices.Contains(Jobs(), name) {
			return fmt.Errorf("there is no job %q; choose from %s", name, strings.Join(Jobs(), ", "))
		}
	}
	switch {
	case o.Events < minEvents || o.Events > maxEvents:
		return fmt.Errorf("events must be from %d to %d", minEvents, maxEvents)
	case o.Repeat < 1 || o.Repeat > 100:
		return errors.New("repeat must be from 1 to 100")
	case runtime.GOOS != "linux":
		return errors.New("the benchmark runs only on Linux")
	}
	return nil
}

// Run runs the jobs in a temporary directory. One that fails prints no table, and the others go on.
func Run(ctx context.Context, o Options) error {
	if err := o.Check(); err != nil {
		return err
	}
	fmt.Fprintf(o.Report, "%s Runs for each median: %d.\n", report.Hardware(), o.Repeat)
	l, err := openLab(ctx, o)
	if err != nil {
		return err
	}
	defer l.Close()
	var failures []error
	for _, j := range jobs {
		if ctx.Err() != nil || len(o.Jobs) > 0 && !slices.Contains(o.Jobs, j.name) {
			continue
		}
		contenders, err := j.prepare(l, ctx)
		if err == nil {
			err = l.compare(ctx, j, contenders)
		}
		if err = errors.Join(err, l.endJob()); err != nil {
			failures = append(failures, fmt.Errorf("job %s: %w", j.name, err))
		}
	}
	return errors.Join(append(failures, ctx.Err())...)
}

func (l *lab) compare(ctx context.Context, j job, contenders []contender) error {
	rows := make([]report.Row, len(contenders))
	for round := range l.Repeat {
		for i, c := range contenders {
			start := time.Now()
			figures, err := l.runOnce(ctx, c)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			rows[i] = report.Row{Name: c.name, Runs: append(rows[i].Runs, figures)}
			fmt.Fprintf(l.Progress, "%s %d/%d: %s, %.1f s\n", j.name, round+1, l.Repeat, c.name, time.Since(start).Seconds())
		}
	}
	fmt.Fprintf(l.Report, "\n### %s\n\n%s", j.title, report.Table(j.columns, rows))
	return nil
}

func (l *lab) runOnce(ctx context.Context, c contender) (report.Figures, error) {
	dir, err := os.MkdirTemp(l.dir, "run")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	syscall.Sync() // so that no run pays for what came before it
	if err := touchMemory(500 * min(l.Events, DefaultEvents)); err != nil {
		return nil, err
	}
	return c.run(ctx, dir)
}

// touchMemory uses and frees as much as a run adds to the page cache. A virtual machine may hand idle memory back to
// its host, and whichever contender came after a pause would pay for getting it again.
func touchMemory(bytes int) error {
	memory, err := syscall.Mmap(-1, 0, bytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		return err
	}
	for i := 0; i < bytes; i += os.Getpagesize() {
		memory[i] = 1
	}
	return syscall.Munmap(memory)
}
