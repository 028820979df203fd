//go:build integration

package hdfs

import (
	"fmt"
	"log/slog"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/servers"
)

func TestTooFewDatanodesCauseNoRolls(t *testing.T) {
	t.Parallel()
	r := start(t, "", "replication = 5\nroll_count = 25\nroll_interval = '1h'\nroll_idle = '1h'")
	for range 30 {
		r.deliver(1)
	}
	found := r.finish()
	if log := r.Log(); len(found) != 2 || strings.Count(log, "cause=roll_count") != 1 || strings.Count(log, "cause=stop") != 1 {
		t.Errorf("%d files, and the log:\n%s", len(found), log)
	}
	if got := status(t, found[0].Name).GetBlockReplication(); got != 5 {
		t.Errorf("the file asks for %d replicas", got)
	}
}

func TestFileSpansBlocksInANameservice(t *testing.T) {
	t.Parallel()
	r := startWith(t, fmt.Sprintf("path = 'hdfs://%s/%s'\nhadoop_conf_dir = '%s'\nuser = '%s'\nblock_size = '1MiB'",
		servers.HDFSNameservice, t.Name(), shared.ConfDir, servers.HDFSUser))
	r.dir = "/" + t.Name()
	r.deliver(100_000)
	if found := r.finish(); len(found) != 1 || status(t, found[0].Name).GetBlocksize() != 1<<20 || len(found[0].Data) <= 1<<20 {
		t.Errorf("want one file of two blocks, got %d files", len(found))
	}
}

func TestBadEventsDoNotHoldUpTheOthers(t *testing.T) {
	t.Parallel()
	r := start(t, "%{app}/%{a:-x}%{a:-x}%{a:-x}/%Y%m%d", "")
	client := superuser(t)
	must(t, client.Mkdir(r.dir, 0o755))
	must(t, client.CreateEmptyFile(r.dir+"/taken"))
	event := func(body string, pairs ...string) agenttest.Event {
		e := agenttest.Event{Body: body, Headers: map[string]string{}}
		for i := 0; i < len(pairs); i += 2 {
			e.Headers[pairs[i]] = pairs[i+1]
		}
		return e
	}
	before := time.Now().UTC().Format("20060102")
	r.Feed("in",
		event("no app"),
		event("bad time", "app", "web", "timestamp", "noon"),
		event("through a file", "app", "taken", "timestamp", "0"),
		event("too long", "app", "web", "a", strings.Repeat("n", 100)),
		event("climbs", "app", "../../a:b", "timestamp", "0"),
		event("reserved", "app", ".snapshot", "timestamp", "0"),
		event("no time", "app", "web"))
	agenttest.Eventually(t, "the batch", func() bool { return r.Component("out").Out == 3 && len(r.DeadLetters()) == 3 })
	r.awaitComplaint("through a file")
	must(t, client.Remove(r.dir+"/taken"))
	agenttest.Eventually(t, "the event that waited", func() bool { return r.Component("out").Out == 4 })
	must(t, r.Stop())

	var got string
	for _, f := range files(t, r.dir) {
		got += fmt.Sprintf("%s: %s", strings.TrimPrefix(path.Dir(f.Name), r.dir), f.Data)
	}
	got = strings.ReplaceAll(got, time.Now().UTC().Format("20060102"), before)
	want := "/%2E.%2F..%2Fa%3Ab/xxx/19700101: climbs\n/%2Esnapshot/xxx/19700101: reserved\n" +
		"/taken/xxx/19700101: through a file\n/web/xxx/" + before + ": no time\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	reasons := map[string]string{"no app": `"app"`, "bad time": "timestamp", "too long": "too long"}
	for _, letter := range r.DeadLetters() {
		if !strings.Contains(letter.Reason, reasons[letter.Body]) {
			t.Errorf("%q: %s", letter.Body, letter.Reason)
		}
	}
}

func TestRecoveryCutsItsOwnLeftoversOnly(t *testing.T) {
	t.Parallel()
	dir := "/" + t.Name()
	l := new(agenttest.Ledger)
	open := func(l *agenttest.Ledger) *sink {
		s := newSink(t, "hdfs://"+shared.Addrs[shared.Active()]+dir+"/%{part:-main}")
		s.User = servers.HDFSUser
		must(t, s.Open(t.Context(), pipeline.NewEnv("out", slog.New(slog.DiscardHandler))))
		t.Cleanup(func() { must(t, s.Close()) })
		must(t, s.Recover(t.Context(), l))
		return s
	}
	write := func(s *sink, events ...agenttest.Event) { must(t, s.Write(t.Context(), agenttest.Batch(events...))) }

	otherLedger := new(agenttest.Ledger)
	first := open(l)
	other := open(otherLedger)
	write(first, agenttest.Event{Body: "committed"})
	must(t, first.Commit(t.Context(), l.Checkpoint(false)))
	write(first, agenttest.Event{Body: "never committed"}, agenttest.Event{Body: "nor this", Headers: map[string]string{"part": "new"}})
	write(other, agenttest.Event{Body: "before"})

	must(t, open(l).Commit(t.Context(), l.Checkpoint(true))) // while the first still holds its leases
	write(other, agenttest.Event{Body: "after"})
	must(t, other.Commit(t.Context(), otherLedger.Checkpoint(true)))
	var got []string
	for _, f := range files(t, dir) {
		got = append(got, string(f.Data))
	}
	if strings.Join(got, "|") != "committed\n|before\nafter\n" || len(l.Bookmarks()) > 0 {
		t.Errorf("the files hold %q, and the ledger %d entries", got, len(l.Bookmarks()))
	}
}
