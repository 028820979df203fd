package engine

import (
	"slices"

	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/status"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

func sum(a, b status.Account) status.Account {
	return status.Account{
		Opening:      a.Opening + b.Opening,
		In:           a.In + b.In,
		Added:        a.Added + b.Added,
		Out:          a.Out + b.Out,
		Queued:       a.Queued + b.Queued,
		Filtered:     a.Filtered + b.Filtered,
		DeadLettered: a.DeadLettered + b.DeadLettered,
		Lost:         a.Lost + b.Lost,
	}
}

func accountOf(s *stage.Stage) status.Account {
	return status.Account{
		Opening: s.Opening.Load(), In: s.In.Load(), Added: s.Added.Load(), Out: s.Out.Load(), Queued: s.Queued.Load(),
		Filtered: s.Filtered.Load(), DeadLettered: s.DeadLettered.Load(), Lost: s.Lost.Load(),
	}
}

func (c *channel) account() (status.Account, transaction.Backlog) {
	a := accountOf(c.Stage)
	backlog := c.backlog()
	a.Queued = int64(backlog.Events)
	a.Lost = backlog.Lost
	if c.Traits().Shared { // others fill and drain it too, so only this agent's net effect is known
		net := a.In - a.Out - a.Lost
		a.Opening = max(-net, 0)
		a.Queued = max(net, 0)
	}
	return a, backlog
}

// accountOf returns a channel's account and backlog together with those of the channels that it has replaced.
func (t topology) accountOf(c *channel) (status.Account, transaction.Backlog) {
	account, backlog := c.account()
	account = sum(account, t.drained[c.Name])
	for _, earlier := range slices.Backward(t.backlogsOf(c.Name)) {
		a, b := earlier.account()
		account = sum(account, a)
		backlog.Size = backlog.Plus(b.Size)
		backlog.Lost += b.Lost
		if !b.Oldest.IsZero() {
			backlog.Oldest = b.Oldest
		}
	}
	return account, backlog
}

// A component's share of the total is its account, less the events that only pass to another component.

func (s *source) share() status.Account {
	a := accountOf(s.Stage)
	a.Out = 0
	return a
}

func (c *channel) share() status.Account {
	a, _ := c.account()
	a.In = 0
	a.Out = 0
	return a
}

func sinkShare(s *stage.Stage) status.Account {
	a := accountOf(s)
	a.In = s.Replayed.Load()
	return a
}

func (t topology) total() (total status.Account) {
	for _, s := range t.sources {
		total = sum(total, s.share())
	}
	for _, c := range t.allChannels() {
		total = sum(total, c.share())
	}
	for _, g := range t.groups {
		for _, m := range g.Members {
			total = sum(total, sinkShare(m.Stage))
		}
	}
	return total
}
