package engine

import (
	"errors"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/channels"
	"github.com/sluice-stream/sluice/pipeline/internal/checkpoint"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/delivery"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/internal/manifest"
	"github.com/sluice-stream/sluice/pipeline/internal/position"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// A file sink finds its unfinished files by its bookmarks, which lie under its name in its channel or in the ledger.
// When it is renamed, retyped, removed or given another channel, the agent sets them aside in the ledger, under
// unfinished/TYPE/KEYS/NAME/. The sink that succeeds it takes them from there.
const unfinishedPrefix = "unfinished/"

func asidePrefix(sink manifest.Component) string {
	return unfinishedPrefix + sink.Type + "/" + sink.Keys + "/" + sink.Name + "/"
}

// unfinished is the files that one sink has not finished.
type unfinished struct {
	sink   manifest.Component
	prefix string // of their bookmarks' keys
	files  []string
}

// unfinishedIn returns what a store has bookmarks of, in use or set aside.
func unfinishedIn(store transaction.Bookmarker, m manifest.Manifest) (all []unfinished) {
	add := func(sink manifest.Component, prefix, key string) {
		if len(all) == 0 || all[len(all)-1].prefix != prefix {
			all = append(all, unfinished{sink: sink, prefix: prefix})
		}
		last := &all[len(all)-1]
		last.files = append(last.files, strings.TrimPrefix(key, prefix))
	}
	for _, b := range store.Bookmarks("sink/") {
		sink, _ := manifest.Find(m.Sinks, strings.Split(b.Key, "/")[1])
		add(sink, checkpoint.LedgerPrefix(sink.Name), b.Key)
	}
	for _, b := range store.Bookmarks(unfinishedPrefix) {
		if parts := strings.SplitN(b.Key, "/", 5); len(parts) == 5 {
			sink := manifest.Component{Type: parts[1], Keys: parts[2], Name: parts[3]}
			add(sink, asidePrefix(sink), b.Key)
		}
	}
	return all
}

func (u unfinished) setAside() bool { return strings.HasPrefix(u.prefix, unfinishedPrefix) }

// successorSink returns the sink that can finish the files of an earlier one, or nil. It must have the same type.
// One with the same name comes first, and then one with the same keys.
func (a *Agent) successorSink(c *config.Config, earlier manifest.Component) *config.Sink {
	sinks := slices.DeleteFunc(slices.Clone(c.Sinks), func(s *config.Sink) bool {
		return !a.commits(s.Type) || earlier.Type != "" && s.Type != earlier.Type
	})
	if namesake := first(sinks, func(s *config.Sink) bool { return s.Name == earlier.Name }); namesake != nil {
		return namesake
	}
	if alike := first(sinks, func(s *config.Sink) bool { return recordOf(&s.Component).Keys == earlier.Keys }); alike != nil {
		return alike
	}
	// Bookmarks that no manifest describes are of an unknown type.
	if len(sinks) == 0 || slices.ContainsFunc(sinks, func(s *config.Sink) bool { return s.Type != sinks[0].Type }) {
		return nil
	}
	return sinks[0]
}

func (a *Agent) commits(sinkType string) bool {
	for _, d := range a.options.Components {
		if d.Kind == pipeline.KindSink && d.Type == sinkType {
			return checkpoint.Commits(d.New())
		}
	}
	return false
}

// moveBookmarks gives bookmarks another prefix, perhaps in another store. A crash leaves them in one place or both.
func moveBookmarks(from transaction.Bookmarker, oldPrefix string, to transaction.Bookmarker, newPrefix string) error {
	moved := from.Bookmarks(oldPrefix)
	for i, b := range moved {
		moved[i].Key = newPrefix + strings.TrimPrefix(b.Key, oldPrefix)
	}
	// The commits that the bookmarks describe must be durable before any copy is.
	if err := from.Record(); err != nil {
		return err
	}
	if err := to.Record(moved...); err != nil {
		return err
	}
	return from.Record(position.Deletions(from, oldPrefix)...)
}

// setAsideUnfinished moves the bookmarks of a sink that is not running, if it has any.
func (r *running) setAsideUnfinished(store transaction.Bookmarker, sink manifest.Component) error {
	prefix := checkpoint.LedgerPrefix(sink.Name)
	if len(store.Bookmarks(prefix)) == 0 {
		return nil
	}
	ledger, err := r.openLedger()
	if err != nil {
		return err
	}
	return moveBookmarks(store, prefix, ledger, asidePrefix(sink))
}

// takeUnfinished gives a sink that is about to start the bookmarks that were set aside for it.
func (r *running) takeUnfinished(m *delivery.Member, c *config.Config) (err error) {
	ledger := r.existingLedger()
	if ledger == nil || m.LedgerStore() == nil {
		return nil
	}
	for _, u := range unfinishedIn(ledger, manifest.Manifest{}) {
		if successor := r.successorSink(c, u.sink); u.setAside() && successor != nil && successor.Name == m.Name {
			err = errors.Join(err, moveBookmarks(ledger, u.prefix, m.LedgerStore(), checkpoint.LedgerPrefix(m.Name)))
		}
	}
	return err
}

// collectUnfinished sets aside, at the start, the bookmarks that no sink would find where they are.
func (r *running) collectUnfinished(next topology) (err error) {
	recorded := r.currentManifest()
	collect := func(store transaction.Bookmarker) (err error) {
		for _, u := range unfinishedIn(store, recorded) {
			m, _ := next.sink(u.sink.Name)
			inUse := m != nil && m.LedgerStore() == store && (u.sink.Type == "" || u.sink.Type == m.Type)
			if !inUse && !u.setAside() {
				err = errors.Join(err, r.setAsideUnfinished(store, u.sink))
			}
		}
		return err
	}
	if journal.Exists(r.ledgerDir()) {
		ledger, err := r.openLedger()
		if err != nil {
			return err
		}
		if err := collect(ledger); err != nil {
			return err
		}
	}
	for _, c := range next.allChannels() {
		if stored, ok := c.Channel.Channel.(channels.Stored); ok {
			err = errors.Join(err, collect(stored.Ledger()))
		}
	}
	for _, j := range r.unusedJournals(next.config, recorded) {
		if !r.isOpen(j.Dir) {
			err = errors.Join(err, r.editJournal(j.Dir, collect))
		}
	}
	return err
}

// editJournal opens a journal for use, if it has bookmarks of unfinished files and no other agent has taken it.
func (a *Agent) editJournal(dir string, use func(transaction.Bookmarker) error) error {
	look, err := a.readJournal(dir)
	if err != nil || unfinishedIn(look, manifest.Manifest{}) == nil {
		return err
	}
	lock, err := disk.LockDir(dir, "a repair")
	if _, taken := errors.AsType[*disk.LockedError](err); taken {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Unlock()
	j, err := journal.Open(journal.Options{Dir: dir, Log: a.options.Log})
	if err != nil {
		return err
	}
	return errors.Join(use(j), j.Close())
}

// readJournal looks at a journal without changing it. The result needs no closing.
func (a *Agent) readJournal(dir string) (*journal.Journal, error) {
	return journal.Open(journal.Options{Dir: dir, Log: a.options.Log, ReadOnly: true})
}
