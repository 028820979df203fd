package engine

import (
	"context"
	"errors"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/status"
)

// Reporter is that of package agent, which documents it.
type Reporter interface {
	Report(ctx context.Context, env pipeline.Env, status func() status.Agent) error
}

// reporterRecoveredAfter is how long a reporter must run to count as recovered.
const reporterRecoveredAfter = time.Second

type reporter struct {
	*stage.Stage
	task *task
}

func (r *running) prepareReporters(_ context.Context, t *transition) error {
	for i, c := range t.next.config.Reporters {
		var previous *task
		if t.old.reporters != nil {
			if old := t.old.reporters[i]; old.Fingerprint == c.Fingerprint {
				t.next.reporters = append(t.next.reporters, old)
				continue
			}
			previous = t.old.reporters[i].task
		}
		next := &reporter{Stage: r.newStage(c)}
		t.next.reporters = append(t.next.reporters, next)
		t.addChange(c, func() {
			next.task = startTask(r.channelsClosed, func(ctx context.Context) error {
				if previous != nil {
					previous.stop()
					<-previous.done
				}
				r.report(ctx, next.Stage)
				return nil
			})
		})
	}
	return nil
}

func (r *running) report(ctx context.Context, s *stage.Stage) {
	if r.mode == replaying {
		return
	}
	_ = stage.Retry(ctx, s.Env.Health, "reporting", func() error { // fails only when stopping
		recovered := time.AfterFunc(reporterRecoveredAfter, func() { s.Env.Health.Report("reporting", nil) })
		defer recovered.Stop()
		value, err := s.Start(ctx)
		if err != nil {
			return err
		}
		err = s.Guard(func() error { return value.(Reporter).Report(ctx, s.Env, r.publicStatus) })
		return errors.Join(err, s.Close(value))
	})
}

// publicStatus is the status for reporters, whose readers need not be the agent's owner.
func (r *running) publicStatus() status.Agent {
	s := r.status()
	for i, p := range s.Problems {
		s.Problems[i].Reason = pipeline.Public(p.Reason)
		if p.Kind == status.KindAgent && p.Name == "config" {
			s.Problems[i].Reason = r.publicRejection()
		}
	}
	for i, c := range s.Components {
		if c.Health != nil {
			// A new error, since the text of a wrapped one could be reached.
			s.Components[i].Health = errors.New(pipeline.Public(c.Health.Error()))
		}
	}
	return s
}

// publicRejection says why a reload was rejected, and quotes no value of the config.
func (r *running) publicRejection() string {
	r.mu.Lock()
	rejected := r.rejected
	r.mu.Unlock()
	if mistakes, ok := errors.AsType[config.Mistakes](rejected); ok {
		return mistakes.Public()
	}
	_, untranslated := errors.AsType[*ConfigError](rejected)
	if untranslated || rejected == nil { // nil if a reload has succeeded meanwhile
		return "see the log"
	}
	return pipeline.Public(rejected.Error())
}

// Reporters converts the functions that make package agent's reporters.
func Reporters[R Reporter](makers []func() R) (converted []func() Reporter) {
	for _, newReporter := range makers {
		converted = append(converted, func() Reporter { return newReporter() })
	}
	return converted
}
