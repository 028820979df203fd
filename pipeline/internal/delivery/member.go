package delivery

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/checkpoint"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/stage"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Member is a sink in a group.
type Member struct {
	*stage.Stage

	config          *config.Sink
	wantsArrival    bool
	postponedEvents *atomic.Int64 // a gauge
	availability                  // guarded by the scheduler

	// A sink that commits has a ledger, and a single slot. Only the holder of that slot uses uncommitted.
	ledger      *checkpoint.Ledger
	uncommitted uncommitted

	opening sync.Mutex
	current *instance
}

// instance is one value of the sink, and how many slots are using it.
type instance struct {
	sink  pipeline.Sink
	users int
}

func newMember(sink *config.Sink, parts Parts) (*Member, error) {
	m := &Member{Stage: parts.NewStage(&sink.Component), config: sink}
	m.Declare("attempted_events", "batches", "full_batches", "failed_writes", "busy_nanoseconds", "opens", "failed_opens", "closes")
	m.wantsArrival = sink.Traits().Arrival != pipeline.NoArrival
	m.postponedEvents = m.Env.Metrics.Gauge("postponed_events")
	var err error
	m.ledger, err = checkpoint.OpenLedger(sink, m.Record, parts.Channel.Channel, parts.Ledger)
	return m, err
}

// commits reports whether the sink is a [transaction.Committer].
func (m *Member) commits() bool { return m.ledger != nil }

// LedgerStore returns where the sink keeps its bookmarks, or nil if it does not commit.
func (m *Member) LedgerStore() transaction.Bookmarker {
	if !m.commits() {
		return nil
	}
	return m.ledger.Store
}

// use returns the sink's current value, and opens one if there is none. The caller must hand it to endUse.
func (m *Member) use(ctx context.Context) (*instance, error) {
	m.opening.Lock()
	defer m.opening.Unlock()
	if m.current == nil {
		sink, err := m.open(ctx)
		if err != nil {
			m.Count("failed_opens", 1)
			return nil, err
		}
		m.Count("opens", 1)
		m.current = &instance{sink: sink}
	}
	m.current.users++
	return m.current, nil
}

func (m *Member) open(ctx context.Context) (pipeline.Sink, error) {
	// After a reload, the earlier value of a sink that commits could still change the output that this one recovers.
	if hung := m.Hung.Load(); hung != nil && m.commits() && stage.Await(ctx, *hung) != nil {
		return nil, errors.New("a call from before the reload still hangs; restart the agent if it never returns")
	}
	value, err := m.Start(ctx)
	if err != nil {
		return nil, err
	}
	if m.commits() {
		err := m.Guard(func() error { return m.ledger.Recover(ctx, value.(transaction.Committer)) })
		if err != nil {
			return nil, errors.Join(err, m.Close(value))
		}
	}
	return value.(pipeline.Sink), nil
}

// endUse ends one use of a value. A discarded value gets no new users, and its last one closes it.
func (m *Member) endUse(used *instance, discard bool) error {
	m.opening.Lock()
	defer m.opening.Unlock()
	if discard && m.current == used {
		m.current = nil
	}
	used.users--
	if used.users > 0 || m.current == used {
		return nil
	}
	m.Count("closes", 1)
	return m.Close(used.sink)
}
