package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/deadletter"
	"github.com/sluice-stream/sluice/pipeline/internal/flow"
)

// targetKey is what decides where a letter goes.
type targetKey struct{ source, stage, routes, optionalRoutes, passed string }

// replayTarget is a stage, and the letters that have been gathered for it.
type replayTarget struct {
	limit pipeline.Size
	// send takes over the batch. If it fails with no Safe in its result, nothing was sent.
	send     func(context.Context, *pipeline.Batch) (deadletter.Retry, error)
	channels []string // that the events may have to pass
	batch    *pipeline.Batch
	letters  []deadletter.Ref
}

// checkDestination checks the names that the request gives.
func (p *replayer) checkDestination() error {
	active := p.topology()
	if p.request.To != "" {
		stages, err := active.find(p.request.To)
		if err != nil {
			return err
		}
		p.stage = stages[0].Label()
	}
	if name := p.request.ToSource; name != "" && active.source(name) == nil {
		var known []string
		for _, s := range active.sources {
			known = append(known, s.Name)
		}
		return fmt.Errorf("the agent has no source %q; %s", name, config.Suggest(name, known))
	}
	for _, name := range p.request.Routes {
		if active.channel(name) == nil {
			return noSuchChannel(active.config, name)
		}
	}
	return nil
}

// targetOf returns where a letter goes, or nil if the config has no such place.
func (p *replayer) targetOf(l deadletter.Letter) *replayTarget {
	key := targetKey{l.Source, l.Stage, l.Routes, l.OptionalRoutes, l.Passed}
	target, known := p.targets[key]
	if !known {
		target = p.findTarget(l)
		p.targets[key] = target
	}
	return target
}

func (p *replayer) findTarget(l deadletter.Letter) *replayTarget {
	in := flow.ReplayPoint{Stage: l.Stage, Routes: SplitNames(l.Routes), OptionalRoutes: SplitNames(l.OptionalRoutes)}
	in.Passed = SplitNames(l.Passed)
	if p.stage != "" {
		in.Stage = p.stage
	}
	if p.request.Routes != nil {
		in.Routes = p.request.Routes
		in.OptionalRoutes = nil
	}
	kind, name, _ := strings.Cut(in.Stage, " ")
	if pipeline.Kind(kind) == pipeline.KindSink {
		if _, g := p.topology().sink(name); g != nil {
			return &replayTarget{limit: replayBatch.Min(g.Limit()), send: g.Replay}
		}
		return nil
	}
	in.Filtered = p.channelPassed(l) == name
	s := p.sourceFor(l, in, pipeline.Kind(kind) == pipeline.KindChannel)
	if s == nil {
		return nil
	}
	send := func(ctx context.Context, b *pipeline.Batch) (deadletter.Retry, error) { return s.Replay(ctx, b, in) }
	return &replayTarget{limit: replayBatch.Min(s.Limit()), send: send, channels: s.Source().Channels}
}

// channelPassed returns the name of the channel whose interceptors a letter has passed, if any.
func (p *replayer) channelPassed(l deadletter.Letter) string {
	kind, name, _ := strings.Cut(l.Stage, " ")
	if pipeline.Kind(kind) == pipeline.KindChannel {
		return name
	}
	if _, g := p.topology().sink(name); g != nil && pipeline.Kind(kind) == pipeline.KindSink {
		return g.Config.Channel()
	}
	return ""
}

// sourceFor returns the source whose flow takes a letter. It does not guess: another source that shares a filter
// may have other channels.
func (p *replayer) sourceFor(l deadletter.Letter, in flow.ReplayPoint, toChannel bool) *source {
	able := slices.DeleteFunc(slices.Clone(p.topology().sources), func(s *source) bool { return !s.Admits(in) })
	if p.request.ToSource != "" {
		return first(able, func(s *source) bool { return s.Name == p.request.ToSource })
	}
	if own := first(able, func(s *source) bool { return slices.Contains(SplitNames(l.Source), s.Name) }); own != nil {
		return own
	}
	if toChannel && len(able) > 0 || p.request.To != "" && len(able) == 1 {
		return able[0]
	}
	return nil
}
