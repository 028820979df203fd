package web

import (
	"math"
	"slices"
	"sync/atomic"
	"time"
	"weak"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/top/live"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
)

const (
	sampleEvery = time.Second
	maxSamples  = 180
	// maxEpisodes bounds the recent problems, besides those that last.
	maxEpisodes = 20
	// sameEpisodeWithin is how soon a problem must return to count as the same episode.
	sameEpisodeWithin = time.Minute
)

// snapshot is all that the page shows. It never changes once made.
type snapshot struct {
	live.View
	// History holds the samples for each sparkline, oldest first, by a node's id or a total's name.
	History map[string][]float64 `json:"history"`
	// Recent has the latest to begin first.
	Recent []episode `json:"recent"`

	taken time.Time
}

// episode is a finding and the time that it lasted. Until is zero while it does.
type episode struct {
	live.Finding
	Since time.Time `json:"since"`
	Until time.Time `json:"until,omitzero"`
}

type history struct {
	status  func() agent.Status
	watcher live.Watcher
	latest  atomic.Pointer[snapshot]
}

func record(status func() agent.Status) *history {
	h := &history{status: status}
	empty := h.watcher.See(agent.Status{})
	h.latest.Store(new(snapshot).next(empty))
	go sample(weak.Make(h))
	return h
}

// sample goes on until the history is garbage, since nothing tells a handler that its server has closed.
func sample(pointer weak.Pointer[history]) {
	if h := pointer.Value(); h != nil {
		view := h.watcher.See(h.status())
		h.latest.Store(h.latest.Load().next(view))
		time.AfterFunc(sampleEvery, func() { sample(pointer) })
	}
}

// next returns the snapshot that follows s. A component that has gone takes its samples with it.
func (s *snapshot) next(view live.View) *snapshot {
	next := &snapshot{View: view, History: map[string][]float64{}, Recent: updateEpisodes(s.Recent, view), taken: time.Now()}
	add := func(key string, value float64) {
		kept := s.History[key][max(len(s.History[key])-maxSamples+1, 0):]
		next.History[key] = append(slices.Clip(kept), math.Round(10*value)/10)
	}
	add("in", view.Total.In)
	add("out", view.Total.Out)
	add("queued", float64(view.Total.Queued))
	add("deadLetters", float64(view.Total.DeadLetters))
	for _, n := range view.Nodes {
		switch n.Kind {
		case pipeline.KindSource:
			add(n.ID, n.In)
		case pipeline.KindChannel:
			add(n.ID, float64(n.Queued))
		case pipeline.KindSink:
			add(n.ID, n.Out)
		}
	}
	return next
}

// updateEpisodes returns the episodes after one more view.
func updateEpisodes(before []episode, view live.View) []episode {
	episodes := append([]episode{}, before...)
	for i, e := range episodes {
		if e.Until.IsZero() {
			episodes[i].Until = view.Time
		}
	}
	for _, f := range slices.Backward(view.Findings) {
		i := slices.IndexFunc(episodes, func(e episode) bool { return e.Key == f.Key && view.Time.Sub(e.Until) < sameEpisodeWithin })
		if i < 0 {
			episodes = slices.Insert(episodes, 0, episode{Finding: f, Since: view.Time})
		} else {
			episodes[i] = episode{Finding: f, Since: episodes[i].Since}
		}
	}
	over := 0
	return slices.DeleteFunc(episodes, func(e episode) bool {
		if e.Until.IsZero() {
			return false
		}
		over++
		return over > maxEpisodes
	})
}
