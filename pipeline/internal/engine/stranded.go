package engine

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/internal/manifest"
)

// Stranded is stored data that no component of the config owns: the events of a channel that was renamed or
// removed, or the unfinished files of a sink that was.
type Stranded struct {
	// Name is the channel's, or "sink/" and the sink's.
	Name string
	// Dir and Events describe a channel's.
	Dir    string
	Events int
	// Files are a sink's.
	Files []string
	// Advice says what is stranded, and which commands put that right.
	Advice string
}

// Stranded returns the stored data that no component owns, for an agent that is not running.
func (a *Agent) Stranded() ([]Stranded, error) {
	m, err := a.readManifest()
	if err != nil {
		return nil, err
	}
	all, err := a.strandedEvents(m, func(string) bool { return false }, eventCounts{})
	for _, dir := range a.allJournals(m) {
		store, openErr := a.readJournal(dir)
		err = errors.Join(err, openErr)
		if openErr == nil {
			all = append(all, a.strandedFiles(unfinishedIn(store, m))...)
		}
	}
	return all, err
}

// allJournals returns the directories in which a sink may have left bookmarks.
func (a *Agent) allJournals(m manifest.Manifest) []string {
	dirs := []string{a.ledgerDir()}
	for _, c := range a.config().Channels {
		dirs = append(dirs, a.journalsOf(c)...)
	}
	for _, j := range a.unusedJournals(a.config(), m) {
		dirs = append(dirs, j.Dir)
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return !journal.Exists(dir) })
}

func (a *Agent) strandedEvents(m manifest.Manifest, isOpen func(dir string) bool, counts eventCounts) (all []Stranded, err error) {
	for _, j := range a.unusedJournals(a.config(), m) {
		if j.Backlog || isOpen(j.Dir) {
			continue
		}
		events, countErr := a.countEvents(j.Dir, counts)
		err = errors.Join(err, countErr)
		if events == 0 {
			continue
		}
		adopt := a.strandedCommand("adopt", j.Channel) + " " + a.adopter(j.Channel)
		discard := a.strandedCommand("discard", j.Channel)
		advice := fmt.Sprintf("%d events that channel %q stored in %s belong to no channel of the config; "+
			"deliver them with `%s`, or delete them with `%s`", events, j.Channel, j.Dir, adopt, discard)
		all = append(all, Stranded{Name: j.Channel, Dir: j.Dir, Events: events, Advice: advice})
	}
	return all, err
}

// eventCounts remembers, by directory, how many events each unused journal holds. Every reload looks for stranded
// events, and opening a journal reads up to a whole segment.
type eventCounts map[string]eventCount

type eventCount struct {
	events int
	files  fileStates // as they were before the count
}

// countEvents opens a journal only if its files have changed since it was last counted.
func (a *Agent) countEvents(dir string, counts eventCounts) (int, error) {
	files := fileStates{}
	names, _ := disk.OS.List(dir) // opening the journal gives the same error
	for _, name := range names {
		files.add(filepath.Join(dir, name))
	}
	if known, ok := counts[dir]; ok && maps.EqualFunc(known.files, files, sameFileState) {
		return known.events, nil
	}
	stored, err := a.readJournal(dir)
	if err != nil {
		return 0, err
	}
	counts[dir] = eventCount{events: stored.Backlog().Events, files: files}
	return counts[dir].events, nil
}

func (a *Agent) strandedFiles(found []unfinished) (all []Stranded) {
	for _, u := range found {
		if a.successorSink(a.config(), u.sink) != nil {
			continue
		}
		name := "sink/" + u.sink.Name
		all = append(all, Stranded{Name: name, Files: u.files, Advice: fmt.Sprintf(
			"sink %q left %d unfinished files, such as %s; put it back until it has finished them, or leave them as they are with `%s`",
			u.sink.Name, len(u.files), pipeline.Private(u.files[0]), a.strandedCommand("discard", name))})
	}
	return all
}

// adopter returns the channel to advise for stranded events: their namesake, or the only one, or else a placeholder.
func (a *Agent) adopter(name string) string {
	switch channels := a.config().Channels; {
	case channelNamed(a.config(), name) != nil:
		return name
	case len(channels) == 1:
		return channels[0].Name
	}
	return "CHANNEL"
}

var plainWord = regexp.MustCompile(`^[\w./][\w./-]*$`)

// strandedCommand returns a command that can be pasted into a shell, in any directory.
func (a *Agent) strandedCommand(verb, name string) string {
	quote := func(word string) string {
		if plainWord.MatchString(word) {
			return word
		}
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	file := quote(filepath.Join(a.config().Dir, filepath.Base(a.config().File)))
	if a.options.Translate != nil { // the commands read only TOML
		file = "CONFIG"
	}
	return fmt.Sprintf("sluice stranded %s %s %s", verb, file, quote(name))
}

// findStranded looks again for what no component owns, and logs what is new.
func (r *running) findStranded() {
	r.strandedMu.Lock()
	defer r.strandedMu.Unlock()
	found, err := r.strandedEvents(r.currentManifest(), r.isOpen, r.eventCounts)
	r.storage.Report("looking for stranded events", err)
	if ledger := r.existingLedger(); ledger != nil {
		aside := slices.DeleteFunc(unfinishedIn(ledger, manifest.Manifest{}), func(u unfinished) bool { return !u.setAside() })
		found = append(found, r.strandedFiles(aside)...)
	}
	r.mu.Lock()
	known := r.stranded
	r.stranded = found
	r.mu.Unlock()
	for _, s := range found {
		if !slices.ContainsFunc(known, func(other Stranded) bool { return other.Advice == s.Advice }) {
			r.options.Log.Error(s.Advice)
		}
	}
}

func (r *running) listStranded() []Stranded {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stranded
}

// strandedError returns what is stranded, or nil.
func (r *running) strandedError() (err error) {
	for _, s := range r.listStranded() {
		err = errors.Join(err, errors.New(s.Advice))
	}
	return err
}
