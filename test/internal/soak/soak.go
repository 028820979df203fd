// Package soak runs one agent under load and faults, against real servers, and then checks what arrived and whether
// the agent leaked. agent.toml.tmpl shows the paths. It works on Linux only.
package soak

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
)

// Options describe a run.
type Options struct {
	// Duration is that of the load and the faults. Starting the servers and comparing come on top.
	Duration time.Duration
	// Rate is the lines a second for each of the two logs.
	Rate int
	// Seed decides the faults, their order and their times.
	Seed uint64
	// Sluice is the binary to run. If it is empty, the checkout is built.
	Sluice string
	// Report gets the results, and Progress a line for each fault.
	Report, Progress io.Writer
}

// maxLines keeps a run within about 20 GB of disk.
const maxLines = 8_000_000

// Check says what is wrong with the options.
func (o Options) Check() error {
	switch {
	case o.Duration < time.Minute:
		return fmt.Errorf("the duration is %v; a minute is the least that holds every kind of fault", o.Duration)
	case o.Rate < 100:
		return fmt.Errorf("the rate is %d; use 100 or more", o.Rate)
	case float64(o.Rate)*o.Duration.Seconds() > maxLines:
		return fmt.Errorf("%d lines a second for %v is over the limit of %d lines; lower one of them", o.Rate, o.Duration, maxLines)
	}
	return nil
}

// Run returns nil if every check holds. Otherwise it keeps the agent's logs and data, and says where.
func Run(ctx context.Context, o Options) error {
	if err := o.Check(); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "sluice-soak-")
	if err != nil {
		return err
	}
	if err := runIn(ctx, dir, o); err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w\nThe seed was %d. The agent's logs and data are in %s", err, o.Seed, dir)
	}
	return errors.Join(ctx.Err(), os.RemoveAll(dir))
}

func runIn(ctx context.Context, dir string, o Options) (err error) {
	progress := log.New(o.Progress, "", log.Ltime)
	progress.Printf("seed %d: building, and starting the servers", o.Seed)
	a := &agent{dir: dir, program: o.Sluice, gauges: newGauges()}
	if err := a.build(ctx); err != nil {
		return err
	}
	c, err := startCluster(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	defer a.close()
	defer func() { err = errors.Join(err, a.senders.close()) }()
	if err := a.install(ctx, c); err != nil {
		return err
	}

	plan := newSchedule(o.Seed, o.Duration)
	sent, err := runLoadAndFaults(ctx, o, plan, a, c, progress)
	if err = errors.Join(err, a.senders.finish()); err != nil {
		return err
	}
	used := a.gauges // from here on it has no load
	fmt.Fprintf(o.Report, "Seed %d: %d lines in each of two logs, and %d on %d connections; %s.\n", o.Seed, sent, a.senders.sent, connections, plan)

	progress.Print("the load has ended: waiting for the agent to catch up")
	late := catchUp(ctx, a, c, sent)
	ended := a.finish(ctx)
	tallies, err := compare(ctx, a, c, sent)
	errs := []error{late, ended, err}
	for _, t := range tallies {
		fmt.Fprintln(o.Report, t)
		errs = append(errs, t.check(a.stamp()))
	}
	for _, g := range used {
		fmt.Fprintln(o.Report, g)
		if g.name == memoryGauge && hasRaceDetector(a.program) {
			continue
		}
		errs = append(errs, g.check())
	}
	return errors.Join(errs...)
}

// runLoadAndFaults writes the logs until the schedule has been carried out, and returns how many lines each has.
func runLoadAndFaults(ctx context.Context, o Options, plan schedule, a *agent, c *cluster, progress *log.Logger) (int, error) {
	start := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	serversBack := make(chan struct{})
	faultsDone := make(chan struct{})
	group.Go(func() error {
		defer close(serversBack)
		return c.runOutages(ctx, start, plan.outages, progress)
	})
	group.Go(func() error {
		defer close(faultsDone)
		if err := a.injectFaults(ctx, start, plan.faults, progress); err != nil {
			return err
		}
		return a.until(ctx, func() bool { return time.Since(start) >= o.Duration && closed(serversBack) })
	})
	w := &writer{dir: a.path("logs")}
	group.Go(func() error { return w.run(ctx, o, faultsDone) })
	err := group.Wait()
	return w.sent, err
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
