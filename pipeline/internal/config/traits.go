package config

import (
	"context"
	"slices"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// TraitsOf returns what a component's value says of itself, or the zero traits.
func TraitsOf[T pipeline.SourceTraits | pipeline.InterceptorTraits | pipeline.SinkTraits](value any) (traits T) {
	if described, ok := value.(pipeline.HasTraits[T]); ok {
		return described.Traits()
	}
	return traits
}

// Traits returns what the source says of itself.
func (s *Source) Traits() pipeline.SourceTraits { return TraitsOf[pipeline.SourceTraits](s.Probe) }

// Traits returns what the sink says of itself. One that commits is never written to in parallel.
func (s *Sink) Traits() pipeline.SinkTraits {
	traits := TraitsOf[pipeline.SinkTraits](s.Probe)
	if _, commits := s.Probe.(transaction.Committer); commits {
		traits.Parallel = 0
	}
	return traits
}

// TickInterval returns the time between an interceptor's or selector's ticks, or 0 if it has none.
func TickInterval(filter any) time.Duration {
	if ticker, ok := filter.(pipeline.Ticker); ok {
		return ticker.TickInterval()
	}
	return 0
}

// KeepsState reports whether an interceptor or selector keeps state between batches.
func KeepsState(filter any) bool {
	return TraitsOf[pipeline.InterceptorTraits](filter).Sequential || TickInterval(filter) > 0
}

// StepsTo returns the steps that the source's events pass on their way into one of its channels.
func (s *Source) StepsTo(channel string) []*Step {
	ofOthers := func(step *Step) bool { return step.Channel != "" && step.Channel != channel }
	return slices.DeleteFunc(slices.Concat(s.Steps, s.ChannelSteps), ofOthers)
}

// KeepsState reports whether any step on the way into a channel does.
func (s *Source) KeepsState(channel string) bool {
	return slices.ContainsFunc(s.StepsTo(channel), func(step *Step) bool { return KeepsState(step.Probe) })
}

// ignoredMethod returns the name of a method by which a component asks for something that the agent would not do, and
// the fix. Go cannot catch that, and the result would be wrong: repeated events, or calls that overlap.
func ignoredMethod(value any) (method, fix string) {
	switch value.(type) {
	case transaction.Committer, pipeline.HasTraits[pipeline.SourceTraits], pipeline.HasTraits[pipeline.InterceptorTraits]:
	case interface{ Recovery() pipeline.Recovery }:
		return "Recovery", "return pipeline.SourceTraits from a method Traits"
	case interface{ Sequential() bool }:
		return "Sequential", "return pipeline.InterceptorTraits from a method Traits"
	case interface {
		Recover(context.Context, transaction.Ledger) error
	}:
		return "Recover", "add the other methods of transaction.Committer"
	}
	return "", ""
}
