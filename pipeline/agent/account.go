package agent

import (
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
)

// Account says what became of the events in a run. While events move, its parts are read at slightly different
// moments; at rest it balances.
type Account struct {
	// Opening were queued at the start. Added were made by splitting, by ticks, or as copies for more channels.
	Opening, In, Added int64
	// Out went on to the next stage, or were delivered. Queued includes those that a source will read again.
	Out, Queued, Filtered, DeadLettered, Lost int64
}

// Balanced reports whether every event that came is accounted for.
func (a Account) Balanced() bool {
	return a.Opening+a.In+a.Added == a.Out+a.Queued+a.Filtered+a.DeadLettered+a.Lost
}

func (a Account) plus(b Account) Account {
	return Account{
		a.Opening + b.Opening, a.In + b.In, a.Added + b.Added,
		a.Out + b.Out, a.Queued + b.Queued, a.Filtered + b.Filtered, a.DeadLettered + b.DeadLettered, a.Lost + b.Lost,
	}
}

func accountOf(s *stage.Stage) Account {
	return Account{
		Opening: s.Opening.Load(), In: s.In.Load(), Added: s.Added.Load(), Out: s.Out.Load(), Queued: s.Queued.Load(),
		Filtered: s.Filtered.Load(), DeadLettered: s.DeadLettered.Load(), Lost: s.Lost.Load(),
	}
}

func (c *channel) account() (Account, pipeline.Backlog) {
	a, backlog := accountOf(c.Stage), c.backlog()
	a.Queued = int64(backlog.Events)
	a.Lost = backlog.Lost
	if c.Traits().Shared { // others fill and drain it too, so only this agent's net effect is known
		net := a.In - a.Out - a.Lost
		a.Opening, a.Queued = max(-net, 0), max(net, 0)
	}
	return a, backlog
}

// accountOf returns a channel's account and backlog together with those of the channels that it has replaced.
func (p parts) accountOf(c *channel) (Account, pipeline.Backlog) {
	account, backlog := c.account()
	account = account.plus(p.drained[c.Name])
	for _, earlier := range slices.Backward(p.backlogsOf(c.Name)) {
		a, b := earlier.account()
		account = account.plus(a)
		backlog.Size = backlog.Plus(b.Size)
		backlog.Lost += b.Lost
		if !b.Oldest.IsZero() {
			backlog.Oldest = b.Oldest
		}
	}
	return account, backlog
}

// A component's share of the total is its account, less the events that only pass to another component.

func (s *source) share() Account {
	a := accountOf(s.Stage)
	a.Out = 0
	return a
}

func (c *channel) share() Account {
	a, _ := c.account()
	a.In, a.Out = 0, 0
	return a
}

func sinkShare(s *stage.Stage) Account {
	a := accountOf(s)
	a.In = s.Replayed.Load()
	return a
}

func (p parts) total() (total Account) {
	for _, s := range p.sources {
		total = total.plus(s.share())
	}
	for _, c := range p.allChannels() {
		total = total.plus(c.share())
	}
	for _, g := range p.groups {
		for _, m := range g.Members {
			total = total.plus(sinkShare(m.Stage))
		}
	}
	return total
}
