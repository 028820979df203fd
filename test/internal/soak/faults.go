package soak

import (
	"context"
	"fmt"
	"log"
	"syscall"
	"time"
)

// What the agent logs after a reload.
const (
	reloaded  = `"msg":"reloaded"`
	unchanged = reloaded + `,"changed":""`
	rejected  = "the reload was rejected"
)

// suffer carries out the faults, whose times count from start.
func (a *agent) suffer(ctx context.Context, start time.Time, faults []fault, progress *log.Logger) error {
	for _, f := range faults {
		if err := a.until(ctx, func() bool { return time.Since(start) >= f.at }); err != nil {
			return err
		}
		progress.Printf("agent, at %d MiB and %d descriptors: %s %s", a.process.Resident()>>20, a.process.Descriptors(), f.kind, f.part)
		if err := a.inflict(ctx, f); err != nil {
			return fmt.Errorf("%s: %w", f.kind, err)
		}
	}
	return nil
}

func (a *agent) inflict(ctx context.Context, f fault) error {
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
