package soak

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// What the agent logs after a reload.
const (
	reloaded  = `"msg":"reloaded"`
	unchanged = reloaded + `,"changed":""`
	rejected  = "the reload was rejected"
)

// injectFaults carries out the faults, whose times count from start.
func (a *agent) injectFaults(ctx context.Context, start time.Time, faults []fault, progress *log.Logger) error {
	for _, f := range faults {
		if err := a.until(ctx, func() bool { return time.Since(start) >= f.at }); err != nil {
			return err
		}
		progress.Printf("agent, at %d MiB and %d descriptors: %s %s", a.process.Resident()>>20, a.descriptors(), f.kind, f.part)
		if err := a.inject(ctx, f); err != nil {
			return fmt.Errorf("%s: %w", f.kind, err)
		}
	}
	return nil
}

func (a *agent) inject(ctx context.Context, f fault) error {
	changes := func() int { return a.logged(reloaded) - a.logged(unchanged) }
	writeConfig := func() error { return a.writeConfig("") }
	switch f.kind {
	case editConfig:
		a.settings.Edits[f.part]++
		return a.reload(ctx, f, writeConfig, changes)
	case swapModule:
		a.swaps++
		return a.reload(ctx, f, a.writeModule, changes)
	case badConfig:
		breakConfig := func() error { return a.writeConfig("no_such_key = 1\n") }
		if err := a.reload(ctx, f, breakConfig, func() int { return a.logged(rejected) }); err != nil {
			return err
		}
		return a.reload(ctx, f, writeConfig, func() int { return a.logged(unchanged) })
	case rename:
		for _, names := range []string{"names", "sinkNames"} {
			a.settings.Edits[names]++
			if err := a.reload(ctx, f, writeConfig, changes); err != nil {
				return err
			}
		}
		return nil
	case removeFolder:
		return a.removeFolder(ctx)
	case replayLetters:
		return a.replayLetters(ctx)
	case connect:
		return a.connect(ctx)
	case killTwice:
		if err := a.launch(); err != nil {
			return err
		}
		born := time.Now()
		if err := a.until(ctx, func() bool { return time.Since(born) >= f.again }); err != nil {
			return err
		}
	}
	return a.start(ctx)
}

// reload changes a file, and waits until a count of log lines has gone up.
func (a *agent) reload(ctx context.Context, f fault, change func() error, count func() int) error {
	before := count()
	if err := change(); err != nil {
		return err
	}
	if f.hangUp {
		a.process.Signal(syscall.SIGHUP)
	}
	return a.until(ctx, func() bool { return count() > before })
}

// removeFolder takes a sink's folder away, with its unfinished file. The finished ones are kept for the comparison.
func (a *agent) removeFolder(ctx context.Context) error {
	current := a.path("removed/current")
	writing := func() bool {
		files, _ := filepath.Glob(filepath.Join(current, "*")) // the pattern is valid
		return files != nil
	}
	if err := a.until(ctx, writing); err != nil {
		return err
	}
	a.removals++
	kept := a.path(fmt.Sprintf("removed/%03d", a.removals))
	if err := os.Rename(current, kept); err != nil {
		return err
	}
	unfinished, _ := filepath.Glob(filepath.Join(kept, "*.tmp"))
	for _, file := range unfinished {
		if err := os.Remove(file); err != nil {
			return err
		}
	}
	return a.until(ctx, writing) // until then only the agent's open descriptor has the events, and a kill would lose them
}

// replayLetters sends one source's letters past the filter, and has another's fail again.
func (a *agent) replayLetters(ctx context.Context) error {
	replay := func(args ...string) (string, error) {
		output, err := exec.CommandContext(ctx, a.program, append([]string{"dlq", "replay", a.path("agent.toml")}, args...)...).CombinedOutput()
		return string(output), err
	}
	if output, err := replay("--component", "removed", "--to", "channel/removed"); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	if output, err := replay("--component", "direct"); err != nil && !strings.Contains(output, "did not pass") {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}
