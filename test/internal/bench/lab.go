package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/sluice-stream/sluice/test/accesslog"
	"github.com/sluice-stream/sluice/test/internal/bench/corpus"
	"github.com/sluice-stream/sluice/test/internal/binary"
)

// period is how many different lines a log has: far more than a processor can cache or learn.
const period = 100_000

// The projects of examples/filters that jobs use.
const (
	rustFilter = "access-log-rust"
	goFilter   = "access-log-go"
)

// A lab holds the programs, inputs and directories that all jobs share.
type lab struct {
	Options
	// dir holds the built programs and filters, the inputs, and a directory for each run.
	dir string
	raw *corpus.Text // the input
	results
	cleanups []func() error
}

// results are what the input must become, without a filter and with one.
type results struct{ copied, parsed *corpus.Text }

func openLab(ctx context.Context, o Options) (*lab, error) {
	dir, err := os.MkdirTemp("", "sluice-bench-")
	if err != nil {
		return nil, err
	}
	raw := corpus.New(min(period, o.Events), func(n int) string { return accesslog.Nth(n).Line() })
	parsed := corpus.New(raw.Period(), func(n int) string { return accesslog.Nth(n).JSON() })
	l := &lab{Options: o, dir: dir, raw: raw, results: results{raw, parsed}}
	if err := l.build(ctx); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (l *lab) Close() error { return errors.Join(l.endJob(), os.RemoveAll(l.dir)) }

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l *lab) closeAfterJob(c io.Closer) { l.cleanups = append(l.cleanups, c.Close) }

func (l *lab) endJob() (err error) {
	for _, cleanup := range slices.Backward(l.cleanups) {
		err = errors.Join(err, cleanup())
	}
	l.cleanups = nil
	return err
}

func (l *lab) build(ctx context.Context) (err error) {
	packages := []string{"./test/internal/bench/ceiling", "./test/internal/bench/loader"}
	if l.Sluice == "" {
		l.Sluice = l.path("sluice")
		packages = append(packages, "./cmd/sluice")
	}
	if l.Sluice, err = filepath.Abs(l.Sluice); err != nil {
		return err
	}
	if err := command(ctx, binary.Checkout("."), append([]string{"env", "CGO_ENABLED=0", "go", "build", "-o", l.dir}, packages...)...); err != nil {
		return err
	}
	if err := os.Mkdir(l.path("cache"), 0o700); err != nil {
		return err
	}
	return l.buildFilter(ctx, rustFilter)
}

// buildFilter also has Sluice compile the module once, as it has on any start but an agent's first.
func (l *lab) buildFilter(ctx context.Context, name string) error {
	project := binary.Checkout("examples/filters/" + name)
	if err := command(ctx, l.dir, l.Sluice, "filter", "build", project); err != nil {
		return err
	}
	module, err := os.ReadFile(filepath.Join(project, "filter.wasm"))
	if err != nil {
		return err
	}
	if err := os.WriteFile(l.path(name+".wasm"), module, 0o600); err != nil {
		return err
	}
	_, err = l.runOnce(ctx, l.tailToFile("", l.sluice(), route{Filter: name}, 1))
	return err
}

// input puts the first lines of a text at path. Runs of the same job share the file.
func (l *lab) input(path string, text *corpus.Text, lines int) error {
	shared := l.path(fmt.Sprintf("%p-%d.log", text, lines))
	if _, err := os.Stat(shared); err != nil {
		l.cleanups = append(l.cleanups, func() error { return os.Remove(shared) })
		if err := text.WriteFile(shared, lines); err != nil {
			return err
		}
	}
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Link(shared, path))
}

// command runs a program that is not measured.
func command(ctx context.Context, dir string, args ...string) error {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(args[0]), err, output)
	}
	return nil
}
