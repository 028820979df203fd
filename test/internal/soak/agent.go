package soak

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/test/internal/bench/meter"
)

// An agent is the binary under test, across all its restarts. It is for one goroutine at a time.
type agent struct {
	dir, program string
	settings     settings
	swaps        int
	removals     int
	senders      senders

	starts  int
	process *meter.Process
	gauges  gauges
	sampled time.Time
}

// launch starts a process, with its log in a directory of its own.
func (a *agent) launch(flags ...string) error {
	a.close()
	a.starts++
	a.gauges.restarted()
	dir := a.path(fmt.Sprintf("life-%03d", a.starts))
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	var err error
	a.process, err = meter.Start(dir, append([]string{a.program, "run", a.path("agent.toml"), "--log-format=json"}, flags...)...)
	return err
}

// start kills the agent if it runs, and returns once it runs again.
func (a *agent) start(ctx context.Context) error {
	if err := a.launch(); err != nil {
		return err
	}
	return a.until(ctx, func() bool { return a.logged("the agent is running") > 0 })
}

func (a *agent) close() {
	if a.process != nil {
		a.process.Close()
	}
}

// descriptors counts the agent's descriptors, except those of the senders' connections.
func (a *agent) descriptors() int { return max(a.process.Descriptors()-len(a.senders.conns), 1) }

func (a *agent) logged(text string) int { return strings.Count(a.process.Printed(), text) }

// until waits for a condition, and reads the gauges meanwhile. It fails if the agent ends, or after some minutes.
func (a *agent) until(ctx context.Context, done func() bool) error {
	return meter.Group{a.process}.Until(ctx, func() (bool, error) {
		if time.Since(a.sampled) >= sampleEvery {
			a.sampled = time.Now()
			a.gauges.add(a.process.Resident(), a.descriptors())
		}
		return done(), nil
	})
}

// finish stops the agent cleanly, and runs it once more to deliver the repeats that were still queued.
func (a *agent) finish(ctx context.Context) error {
	if err := a.process.Stop(ctx); err != nil {
		return fmt.Errorf("stop the agent: %w", err)
	}
	stopped := a.checkAccount()
	if err := a.launch("--drain"); err != nil {
		return err
	}
	if _, err := (meter.Group{a.process}).Whole(ctx); err != nil {
		return errors.Join(stopped, fmt.Errorf("drain the agent: %w", err))
	}
	return errors.Join(stopped, a.checkAccount())
}

func (a *agent) checkAccount() error {
	if a.logged(`"lost":0,"balanced":true`) == 0 {
		return fmt.Errorf("the account of life %d is missing, has losses or does not balance", a.starts)
	}
	return nil
}
