package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/internal/channels"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
	"github.com/sluice-stream/sluice/pipeline/internal/disk"
	"github.com/sluice-stream/sluice/pipeline/internal/journal"
	"github.com/sluice-stream/sluice/pipeline/internal/manifest"
)

// recordOf describes a sink, or the part of a source that it has in common with one, for the manifest.
func recordOf(c *config.Component) manifest.Component {
	keys, _ := c.OwnKeys()        // they were expanded when the config was loaded
	text, _ := json.Marshal(keys) // values from TOML always marshal
	sum := sha256.Sum256(text)
	return manifest.Component{Name: c.Name, Type: c.Type, Keys: hex.EncodeToString(sum[:8])}
}

func recordOfSource(c *config.Source) manifest.Component {
	source := recordOf(&c.Component)
	if files, ok := c.Probe.(pipeline.FileSource); ok {
		source.Paths = files.Reads()
	}
	source.IDSalt = c.IDSalt
	return source
}

// readManifest goes on without a manifest that is damaged, since the directory itself tells most of it.
func (a *Agent) readManifest() (manifest.Manifest, error) {
	m, err := manifest.Read(a.DataDir())
	if errors.Is(err, manifest.ErrDamaged) {
		a.options.Log.Error("renamed components, and the old paths of channels, will not be recognised", "error", err)
		return m, nil
	}
	return m, err
}

func (r *running) recorded() manifest.Manifest {
	r.records.Lock()
	defer r.records.Unlock()
	return r.manifest
}

// record writes the manifest of what runs. It keeps the entries of earlier configs whose data is still there.
func (r *running) record(p parts) {
	r.records.Lock()
	defer r.records.Unlock()
	var m manifest.Manifest
	for _, c := range p.allChannels() {
		for _, dir := range c.journals {
			m.Journals = append(m.Journals, manifest.Journal{Dir: dir, Channel: p.nameOf(c), Backlog: p.channel(c.Name) != c})
		}
	}
	for _, j := range r.manifest.Journals {
		if journal.Exists(j.Dir) && !slices.ContainsFunc(m.Journals, func(other manifest.Journal) bool { return other.Dir == j.Dir }) {
			m.Journals = append(m.Journals, j)
		}
	}

	for _, c := range p.config.Sources {
		if c.Recovery() == pipeline.Bookmarked && !p.source(c.Name).inheriting() {
			source := recordOfSource(c)
			source.Journals = p.bookmarkJournals(c)
			m.Sources = append(m.Sources, source)
		}
	}
	for _, c := range r.manifest.Sources {
		_, running := manifest.Find(m.Sources, c.Name)
		if !running && (exists(r.sourceDir(c.Name)) || p.awaitsPositionsOf(c.Name)) {
			m.Sources = append(m.Sources, c)
		}
	}
	for _, c := range p.config.Sinks {
		if r.appendsToFiles(c.Type) {
			m.Sinks = append(m.Sinks, recordOf(&c.Component))
		}
	}
	r.manifest = m
	r.writeManifest()
}

// writeManifest reports a failure and goes on: a full disk must not keep the agent from draining. The caller
// holds records.
func (r *running) writeManifest() {
	err := manifest.Write(r.DataDir(), r.manifest)
	r.manifestStale = err != nil
	r.storage.Report("writing the manifest", err)
}

// verifyManifest writes the manifest again if that failed, or if another program has removed it.
func (r *running) verifyManifest() {
	r.records.Lock()
	defer r.records.Unlock()
	if r.manifestStale || !exists(manifest.Path(r.DataDir())) {
		r.writeManifest()
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (a *Agent) sourceDir(name string) string { return filepath.Join(a.DataDir(), "sources", name) }

// unusedJournals returns the journals that no channel of a config puts into, oldest first. Those that belong to one
// all the same are marked as backlogs.
func (a *Agent) unusedJournals(c *config.Config, m manifest.Manifest) (unused []manifest.Journal) {
	known := slices.Clone(m.Journals)
	seen := map[string]bool{}
	for _, channel := range c.Channels {
		for _, dir := range a.journalsOf(channel) {
			seen[dir] = true
			known = append(known, manifest.Journal{Dir: filepath.Join(dir, channels.SavedDir), Channel: channel.Name, Backlog: true})
		}
	}
	names, _ := disk.OS.List(a.channelsDir()) // it may not exist
	for _, name := range names {
		dir := filepath.Join(a.channelsDir(), name)
		known = append(known,
			manifest.Journal{Dir: filepath.Join(dir, channels.SavedDir), Channel: name},
			manifest.Journal{Dir: dir, Channel: name},
			manifest.Journal{Dir: filepath.Join(dir, savedMemoryDir), Channel: name, Backlog: true})
	}
	for _, j := range known {
		if !seen[j.Dir] && journal.Exists(j.Dir) {
			seen[j.Dir] = true
			j.Backlog = a.isBacklog(c, j)
			unused = append(unused, j)
		}
	}
	return unused
}

// isBacklog reports whether an unused journal's events belong to the sinks of its channel. They need not if the
// channel has another path now: they may have been copied there.
func (a *Agent) isBacklog(c *config.Config, j manifest.Journal) bool {
	if channelNamed(c, j.Channel) == nil || sinksOf(c, j.Channel) == nil {
		return false
	}
	dirs := a.journalsOf(channelNamed(c, j.Channel))
	return j.Backlog || dirs == nil || slices.Contains(dirs, filepath.Dir(j.Dir))
}
