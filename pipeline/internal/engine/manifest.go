package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"

	"github.com/sluice-stream/sluice/pipeline/internal/checkpoint"
	"github.com/sluice-stream/sluice/pipeline/internal/config"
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
	source.Paths = c.Traits().Reads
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

func (r *running) currentManifest() manifest.Manifest {
	r.manifestMu.Lock()
	defer r.manifestMu.Unlock()
	return r.manifest
}

// updateManifest writes the manifest of what runs. It keeps the entries of earlier configs whose data is still there.
func (r *running) updateManifest(t topology) {
	r.manifestMu.Lock()
	defer r.manifestMu.Unlock()
	var m manifest.Manifest
	for _, c := range t.allChannels() {
		for _, dir := range c.journals {
			m.Journals = append(m.Journals, manifest.Journal{Dir: dir, Channel: t.nameOf(c), Backlog: t.channel(c.Name) != c})
		}
	}
	for _, j := range r.manifest.Journals {
		if journal.Exists(j.Dir) && !slices.ContainsFunc(m.Journals, func(other manifest.Journal) bool { return other.Dir == j.Dir }) {
			m.Journals = append(m.Journals, j)
		}
	}

	for _, c := range t.config.Sources {
		if checkpoint.HasOwnDir(c) && !t.source(c.Name).inheriting() {
			source := recordOfSource(c)
			source.Journals = t.bookmarkJournals(c)
			m.Sources = append(m.Sources, source)
		}
	}
	for _, c := range r.manifest.Sources {
		_, running := manifest.Find(m.Sources, c.Name)
		if !running && (exists(r.sourceDir(c.Name)) || t.awaitsPositionsOf(c.Name)) {
			m.Sources = append(m.Sources, c)
		}
	}
	for _, c := range t.config.Sinks {
		if r.commits(c.Type) {
			m.Sinks = append(m.Sinks, recordOf(&c.Component))
		}
	}
	r.manifest = m
	r.writeManifest()
}

// writeManifest reports a failure and goes on: a full disk must not keep the agent from draining. The caller
// holds manifestMu.
func (r *running) writeManifest() {
	err := manifest.Write(r.DataDir(), r.manifest)
	r.manifestStale = err != nil
	r.storage.Report("writing the manifest", err)
}

// verifyManifest writes the manifest again if that failed, or if another program has removed it.
func (r *running) verifyManifest() {
	r.manifestMu.Lock()
	defer r.manifestMu.Unlock()
	if r.manifestStale || !exists(manifest.Path(r.DataDir())) {
		r.writeManifest()
	}
}
