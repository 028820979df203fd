//go:build integration

package hdfs

import (
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/test/servers"
)

// readByHadoop checks that Hadoop's own client finds each line that was sent once, in the files that match glob.
func (r *rig) readByHadoop(glob string) {
	r.t.Helper()
	text, err := shared.Shell(r.t.Context(), "-cat", r.dir+glob)
	must(r.t, err)
	got := strings.Split(strings.TrimSpace(text), "\n")
	slices.Sort(got)
	if !slices.Equal(got, r.sent) {
		r.t.Errorf("sent %d lines, and Hadoop reads %d, or others", len(r.sent), len(got))
	}
}

func TestErasureCodedDirectoryIsRefusedBeforeAnyEventCounts(t *testing.T) {
	t.Parallel()
	r := start(t, "%{part}", "max_backoff = '500ms'")
	coded := r.dir + "/0"
	must(t, superuser(t).MkdirAll(coded, 0o755))
	must(t, shared.ErasureCode(t.Context(), "-setPolicy", "-path", coded))
	events := make([]agenttest.Event, 4000) // four times the policy's cell
	for i := range events {
		events[i] = agenttest.Event{Body: strings.Repeat("a", 1000), Headers: map[string]string{"part": "0"}}
		r.sent = append(r.sent, events[i].Body)
	}
	r.Feed("in", events...)
	agenttest.Eventually(t, "an outcome", func() bool { return r.Component("out").Health != nil || r.Component("out").Out > 0 })
	r.awaitParts(0)
	r.awaitComplaint("hdfs ec -setPolicy -replicate")

	must(t, shared.ErasureCode(t.Context(), "-setPolicy", "-replicate", "-path", coded))
	r.finish()
	r.readByHadoop("/0/*")
}

func TestRecoveryLeavesAnErasureCodedFileAlone(t *testing.T) {
	t.Parallel()
	dir := "/" + t.Name()
	client := superuser(t)
	must(t, client.MkdirAll(dir+"/coded", 0o755))
	must(t, shared.ErasureCode(t.Context(), "-setPolicy", "-path", dir+"/coded"))
	l := new(agenttest.Ledger)
	open := func() *sink {
		s := newSink(t, "hdfs://"+shared.Addrs[shared.Active()]+dir+"/plain")
		s.User = servers.HDFSUser
		must(t, s.Open(t.Context(), pipeline.NewEnv("out", slog.New(slog.DiscardHandler))))
		t.Cleanup(func() { must(t, s.Close()) })
		must(t, s.Recover(t.Context(), l))
		return s
	}
	body := strings.Repeat("a", 4<<20)
	first := open()
	must(t, first.Write(t.Context(), agenttest.Batch(agenttest.Lines(body)...)))
	must(t, first.Commit(t.Context(), l.Checkpoint(false)))

	// An erasure-coded file with the same bytes takes its name.
	name := l.Bookmarks()[0].Key
	writer, err := client.Create(dir + "/coded/file")
	must(t, err)
	_, err = writer.Write([]byte(body + "\n"))
	must(t, err)
	must(t, writer.Hsync())
	must(t, client.Rename(dir+"/coded/file", name))

	must(t, open().Commit(t.Context(), l.Checkpoint(true)))
	if size := status(t, name).GetLength(); size != uint64(len(body)+1) || l.Lost.Load() != 1 {
		t.Errorf("the file has %d bytes, and %d events were reported as lost", size, l.Lost.Load())
	}
}

func TestEncryptionZoneIsWrittenOnceItsKeyIsGiven(t *testing.T) {
	t.Parallel()
	r := start(t, "%{part}", "max_backoff = '500ms'\nblock_size = '1MiB'")
	must(t, superuser(t).MkdirAll(r.dir+"/0", 0o755))
	must(t, shared.Crypto(t.Context(), "-createZone", "-keyName", "logs", "-path", r.dir+"/0"))
	keyDenied.Store(true)
	r.send(100)
	r.awaitComplaint("DECRYPT_EEK")
	r.awaitParts(4)
	keyDenied.Store(false)
	r.awaitDelivery()

	// The rescue reads the file back, and its copy spans two blocks.
	long := strings.Repeat("z", 3<<19)
	r.Feed("in", agenttest.Event{Body: long, Headers: map[string]string{"part": "0"}})
	r.sent = append(r.sent, long)
	r.awaitDelivery()
	names, err := superuser(t).ReadDir(r.dir + "/0") // the zone's .Trash, and the file
	must(t, err)
	must(t, superuser(t).Rename(r.dir+"/0/"+names[1].Name(), r.dir+"/0/moved"))
	agenttest.Eventually(t, "the rescue", func() bool { return r.Metric("out", "files_rescued") == 1 })
	must(t, r.Stop())
	r.readByHadoop("/*/*.log")
}

func TestAFaultOfOneDirectoryHoldsBackOnlyItsOwnEvents(t *testing.T) {
	t.Parallel()
	r := start(t, "%{part}", "user = 'guest'\nmax_backoff = '500ms'\nblock_size = '1MiB'")
	client := superuser(t)
	for _, dir := range []string{"", "/0", "/1", "/2"} {
		must(t, client.MkdirAll(r.dir+dir, 0o777))
	}
	must(t, client.Chmod(r.dir+"/0", 0o755))
	must(t, shared.Admin(t.Context(), "-setQuota", "1", r.dir+"/1"))
	must(t, shared.Admin(t.Context(), "-setSpaceQuota", "3m", r.dir+"/2")) // three replicas of one block
	r.send(100)
	r.awaitParts(3)

	// The second block is over the quota, in a file that has committed events.
	long := strings.Repeat("z", 3<<19)
	r.Feed("in", agenttest.Event{Body: long, Headers: map[string]string{"part": "2"}})
	r.send(100)
	agenttest.Eventually(t, "the other directories", func() bool { return r.Component("out").Out == 100 })
	r.sent = append(r.sent, long)

	must(t, client.Chmod(r.dir+"/0", 0o777))
	must(t, shared.Admin(t.Context(), "-clrQuota", r.dir+"/1"))
	r.awaitComplaint("DiskSpace quota")
	must(t, shared.Admin(t.Context(), "-clrSpaceQuota", r.dir+"/2"))
	for _, f := range r.finish() {
		if lines := strings.Split(strings.TrimSpace(strings.Replace(string(f.Data), long+"\n", "", 1)), "\n"); !slices.IsSorted(lines) {
			t.Errorf("%s is out of order", f.Name)
		}
	}
}
