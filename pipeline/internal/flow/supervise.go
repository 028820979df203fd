package flow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// steadyAfter is how long a restarted source must run to count as recovered.
const steadyAfter = 5 * time.Second

// Signals is how the agent and a running source tell each other about a shutdown.
type Signals struct {
	// Stop tells the source to stop reading.
	Stop context.Context
	// SentAll is called, perhaps more than once, when it will send no more.
	SentAll func()
	// WaitExpired ends its wait for events to become safe.
	WaitExpired context.Context
}

// RunSource runs the source, and a new one after each failure, until it finishes or is stopped.
// It returns the error of a source that failed while stopping.
func (f *Flow) RunSource(signals Signals) error {
	defer signals.SentAll()
	var backoff pipeline.Backoff
	for {
		steady := time.AfterFunc(steadyAfter, func() { f.Env.Health.Report("reading", nil) })
		err := f.runOnce(signals)
		if !steady.Stop() {
			backoff.Reset()
		}

		stopped := signals.Stop.Err() != nil
		switch {
		case err == nil && !stopped:
			return f.finished(signals.Stop)
		case err == nil:
			return nil
		case stopped && (errors.Is(err, context.Canceled) || errors.Is(err, errStopped)):
			return nil
		case stopped:
			return fmt.Errorf("%s: %w", f.Component, err)
		}
		f.Env.Health.Report("reading", err)
		if backoff.Wait(signals.Stop) != nil {
			return nil
		}
		f.Count("restarts", 1)
	}
}

// finished returns an error for a drain that had to leave something out, such as a file that it may not read.
func (f *Flow) finished(stop context.Context) error {
	f.Env.Health.Report("reading", nil)
	if !f.Env.Drain {
		f.Env.Log.Info("the source has reached its end; with --drain the agent would now exit")
		return nil
	}
	if err := f.Env.Health.Err(); err != nil {
		return fmt.Errorf("%s did not read everything: %w", f.Component, err)
	}
	f.endDrain(stop)
	return nil
}

func (f *Flow) runOnce(signals Signals) error {
	source, err := stage.New(&f.Source().Component, f.Record).Start(signals.Stop)
	if err != nil {
		return err
	}
	err = f.Guard(func() error { return source.(pipeline.Source).Run(signals.Stop, intake{flow: f, Signals: signals}) })
	return errors.Join(err, f.Stage.Close(source))
}
