package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/manifest"
	"github.com/sluice-stream/sluice/pipeline/internal/position"
	"github.com/sluice-stream/sluice/pipeline/transaction"
)

// Adoption asks for the events that are stranded under Name to be given to Channel.
type Adoption struct{ Name, Channel string }

// Adopt carries out an adoption for an agent that is not running. It returns what was stranded.
func (a *Agent) Adopt(request Adoption) ([]Stranded, error) {
	return a.whileStopped(request.Name, func(m manifest.Manifest, chosen []Stranded) error {
		if err := request.addTo(&m, a.config(), chosen); err != nil {
			return err
		}
		return manifest.Write(a.DataDir(), m)
	})
}

// Discard deletes what is stranded under a name, for an agent that is not running. It returns what was stranded.
func (a *Agent) Discard(name string) ([]Stranded, error) {
	return a.whileStopped(name, func(m manifest.Manifest, chosen []Stranded) (err error) {
		if chosen[0].Files == nil {
			return a.deleteStranded(chosen)
		}
		forget := func(store transaction.Bookmarker) error { return a.forgetUnfinished(store, m, name) }
		for _, dir := range a.allJournals(m) {
			err = errors.Join(err, a.editJournal(dir, forget))
		}
		return err
	})
}

// whileStopped holds the data directory while repair works on what is stranded under a name.
func (a *Agent) whileStopped(name string, repair func(manifest.Manifest, []Stranded) error) ([]Stranded, error) {
	lock, err := disk.LockDir(a.DataDir(), "a repair")
	if err != nil {
		return nil, fmt.Errorf("data_dir %w", err)
	}
	defer lock.Unlock()
	all, err := a.Stranded()
	if err != nil {
		return nil, err
	}
	chosen, err := strandedUnder(name, all)
	if err != nil {
		return nil, err
	}
	m, err := a.readManifest()
	if err != nil {
		return nil, err
	}
	return chosen, repair(m, chosen)
}

func strandedUnder(name string, all []Stranded) (chosen []Stranded, err error) {
	var names []string
	for _, s := range all {
		names = append(names, s.Name)
		if s.Name == name {
			chosen = append(chosen, s)
		}
	}
	switch {
	case all == nil:
		return nil, errors.New("nothing is stranded")
	case chosen == nil:
		return nil, fmt.Errorf("nothing is stranded under the name %q; %s", name, config.Suggest(name, names))
	}
	return chosen, nil
}

// addTo records the stranded journals as backlogs of the channel.
func (a Adoption) addTo(m *manifest.Manifest, c *config.Config, chosen []Stranded) error {
	switch {
	case chosen[0].Files != nil:
		return errors.New("only a sink of the same type can finish a sink's files; add one to the config")
	case channelNamed(c, a.Channel) == nil:
		return noSuchChannel(c, a.Channel)
	case sinksOf(c, a.Channel) == nil:
		return fmt.Errorf("channel %q has no sink that could deliver the events", a.Channel)
	}
	m.Journals = slices.Clone(m.Journals)
	for _, s := range chosen {
		m.Journals = slices.DeleteFunc(m.Journals, func(j manifest.Journal) bool { return j.Dir == s.Dir })
		m.Journals = append(m.Journals, manifest.Journal{Dir: s.Dir, Channel: a.Channel, Backlog: true})
	}
	return nil
}

func (r *running) adopt(ctx context.Context, request Adoption) ([]Stranded, error) {
	chosen, err := strandedUnder(request.Name, r.listStranded())
	if err != nil {
		return nil, err
	}
	r.manifestMu.Lock()
	err = request.addTo(&r.manifest, r.config(), chosen)
	r.writeManifest()
	r.manifestMu.Unlock()
	if err != nil {
		return nil, err
	}
	return chosen, r.updateBacklogs(ctx)
}

func (r *running) discard(_ context.Context, name string) ([]Stranded, error) {
	r.changeMu.Lock()
	defer r.changeMu.Unlock()
	chosen, err := strandedUnder(name, r.listStranded())
	if err != nil {
		return nil, err
	}
	defer r.findStranded()
	if chosen[0].Files != nil {
		return chosen, r.forgetUnfinished(r.existingLedger(), manifest.Manifest{}, name)
	}
	return chosen, r.deleteStranded(chosen)
}

func (a *Agent) deleteStranded(chosen []Stranded) error {
	for _, s := range chosen {
		lock, err := disk.LockDir(s.Dir, "a repair") // another agent may have been given the directory
		if err != nil {
			return err
		}
		if err := errors.Join(a.deleteJournals([]string{s.Dir}), lock.Unlock()); err != nil {
			return err
		}
	}
	return nil
}

// forgetUnfinished deletes the bookmarks of a sink that has no successor.
func (a *Agent) forgetUnfinished(store transaction.Bookmarker, m manifest.Manifest, name string) (err error) {
	for _, u := range unfinishedIn(store, m) {
		if u.sink.Name == strings.TrimPrefix(name, "sink/") && a.successorSink(a.config(), u.sink) == nil {
			err = errors.Join(err, store.Record(position.Deletions(store, u.prefix)...))
		}
	}
	return err
}
