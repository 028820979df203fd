package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// table is a destination with transactions. It outlives the sink's values.
type table struct {
	mu      sync.Mutex
	rows    []string
	commits []int // the length of rows after each
	// beforeStore and afterStore, if set, can fail the nth call of Commit that has rows.
	beforeStore, afterStore func(ctx context.Context, n int) error
	calls                   int
}

func (t *table) read() (rows []string, commits []int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.rows), slices.Clone(t.commits)
}

// tableSink wants a commit once it holds as many rows as its key "every". Its bookmark is the table's length.
type tableSink struct {
	Every int `toml:"every"`

	table *table
	open  []string
}

func (s *tableSink) Recover(_ context.Context, ledger transaction.Ledger) (err error) {
	length := 0
	for _, b := range ledger.Bookmarks() {
		length, err = strconv.Atoi(string(b.Value))
	}
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	s.table.rows = s.table.rows[:length]
	return err
}

func (s *tableSink) Write(ctx context.Context, b *pipeline.Batch) error {
	for e := range b.All() {
		if row := string(e.Body()); !strings.HasPrefix(row, "bad") {
			s.open = append(s.open, row)
		}
	}
	return rejecting(ctx, b)
}

func (s *tableSink) Due() bool { return len(s.open) >= s.Every }

func (s *tableSink) Commit(ctx context.Context, checkpoint transaction.Checkpoint) error {
	if len(s.open) == 0 {
		return checkpoint.Store()
	}
	t := s.table
	t.mu.Lock()
	t.rows = append(t.rows, s.open...)
	t.calls++
	call := t.calls
	length := len(t.rows)
	t.mu.Unlock()
	s.open = nil

	if t.beforeStore != nil {
		if err := t.beforeStore(ctx, call); err != nil {
			return err
		}
	}
	if err := checkpoint.Store(transaction.Bookmark{Key: "length", Value: fmt.Append(nil, length)}); err != nil {
		return err
	}
	t.mu.Lock()
	t.commits = append(t.commits, length)
	t.mu.Unlock()
	if t.afterStore != nil {
		return t.afterStore(ctx, call)
	}
	return nil
}

func (t *table) setup(dir, config string) agenttest.Setup {
	s := setup(dir, config)
	s.Components = append(s.Components, pipeline.Definition{Kind: pipeline.KindSink, Type: "table", New: func() any { return &tableSink{table: t} }})
	return s
}

func (t *table) want(test *testing.T, rows []string, commits ...int) {
	test.Helper()
	gotRows, gotCommits := t.read()
	if !slices.Equal(gotRows, rows) || commits != nil && !slices.Equal(gotCommits, commits) {
		test.Errorf("the table holds %v, with commits at %v; want %v, with commits at %v", gotRows, gotCommits, rows, commits)
	}
}

// counting is a config in which the numbers below 100 reach the table five to a write.
func counting(channel, sinkKeys string) string {
	return `
		sources.in = { type = "counter", to = 100, batch_size = 5, channels = ["c"] }
		channels.c = { ` + channel + ` }
		sinks.out = { type = "table", channel = "c", batch_size = 5, max_backoff = "1ms", ` + sinkKeys + ` }`
}

func failEvery(n int) func(context.Context, int) error {
	return func(_ context.Context, call int) error {
		if call%n == 0 {
			return errDown
		}
		return nil
	}
}

func TestOneCommitCoversSeveralWrites(t *testing.T) {
	for _, channel := range []string{"memory", "file", "spillable"} {
		t.Run(channel, func(t *testing.T) {
			t.Parallel()
			var into table
			s := into.setup(t.TempDir(), counting(fmt.Sprintf("type = %q", channel), "every = 20"))
			agenttest.Drain(t, s)
			rows, commits := into.read()
			if !slices.Equal(rows, numbered(100)) || slices.ContainsFunc(commits, func(n int) bool { return n%5 != 0 }) || len(commits) > 10 {
				t.Errorf("the table holds %v, with commits at %v", rows, commits)
			}
			agenttest.Drain(t, s)
			into.want(t, numbered(100))
		})
	}
}

func TestFailedCommitsLeaveEachEventOnceAndInOrder(t *testing.T) {
	for name, into := range map[string]*table{"before": {beforeStore: failEvery(2)}, "after": {afterStore: failEvery(2)}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := agenttest.Drain(t, into.setup("", counting(`type = "file"`, "every = 15")))
			into.want(t, numbered(100))
			if out := a.Component("out").Out; out != 100 {
				t.Errorf("%d events count as delivered", out)
			}
		})
	}
}

func TestACommitThatHangsCannotStoreItsCheckpointLater(t *testing.T) {
	givenUp := make(chan struct{})
	into := table{beforeStore: func(_ context.Context, call int) error {
		if call == 1 {
			<-givenUp
		}
		return nil
	}}
	a := agenttest.Start(t, into.setup("", counting(`type = "file"`, `every = 100, timeout = "200ms"`)))
	agenttest.Eventually(t, "the commit times out", func() bool { return a.Metric("out", "failed_writes") > 0 })
	close(givenUp)
	agenttest.Eventually(t, "the events are delivered", func() bool { return a.Component("out").Out == 100 })
	into.want(t, numbered(100), 100)
}

func TestUncommittedEventsNeverFillTheChannel(t *testing.T) {
	var into table
	agenttest.Drain(t, into.setup("", counting(`type = "memory", capacity = 20`, "every = 1000")))
	into.want(t, numbered(100))
}

func TestAStopCommitsWhatIsWritten(t *testing.T) {
	for _, channel := range []string{"memory", "file"} {
		var into table
		a := agenttest.Start(t, into.setup("", "agent.shutdown_timeout = '1h'\n"+counting(fmt.Sprintf("type = %q", channel), "every = 1000")))
		agenttest.Eventually(t, "all is written", func() bool { return a.Metric("out", "attempted_events") == 100 })
		into.want(t, nil)
		if err := a.Stop(); err != nil {
			t.Error(err)
		}
		into.want(t, numbered(100), 100)
	}
}

func TestARejectedEventIsOneDeadLetterThoughItsCommitFails(t *testing.T) {
	into := table{beforeStore: func(_ context.Context, call int) error {
		if call < 3 {
			return errDown
		}
		return nil
	}}
	a := agenttest.Start(t, into.setup("", `
		sources.in = { type = "feed", channels = ["c"] }
		channels.c = { type = "file" }
		sinks.out = { type = "table", channel = "c", batch_size = 1, max_backoff = "1ms", every = 2 }`))
	a.Feed("in", agenttest.Lines("one", "bad", "two")...)
	agenttest.Eventually(t, "the events are delivered", func() bool { return a.Component("out").Out == 2 })
	if err := a.Stop(); err != nil {
		t.Error(err)
	}
	into.want(t, []string{"one", "two"}, 2)
	if letters := a.DeadLetters(); len(letters) != 1 || letters[0].Body != "bad" {
		t.Errorf("the dead letters are %+v", letters)
	}
}

func TestAReloadWaitsForAnEarlierCommitThatHangs(t *testing.T) {
	givenUp := make(chan struct{})
	into := table{beforeStore: func(_ context.Context, call int) error {
		if call == 1 {
			<-givenUp
		}
		return nil
	}}
	a := agenttest.Start(t, into.setup("", counting(`type = "file"`, `every = 100, timeout = "200ms"`)))
	agenttest.Eventually(t, "the commit times out", func() bool {
		rows, _ := into.read()
		return len(rows) == 100 && a.Component("out").Health != nil
	})
	if _, err := a.Edit(counting(`type = "file"`, `every = 50, timeout = "200ms"`)); err != nil {
		t.Fatal(err)
	}
	agenttest.Eventually(t, "the new sink waits", func() bool {
		return strings.Contains(fmt.Sprint(a.Component("out").Health), "before the reload") || a.Component("out").Out > 0
	})
	if out := a.Component("out").Out; out > 0 {
		t.Errorf("the new sink delivered %d events beside the old one", out)
	}
	close(givenUp)
	agenttest.Eventually(t, "the events are delivered", func() bool { return a.Component("out").Out == 100 })
	into.want(t, numbered(100))
}
