// Package manifest records which components have stored something, and where. That is how a start finds what a
// changed config would leave behind. docs/formats.md describes the file.
package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluice-stream/sluice/pipeline/internal/disk"
)

// Version is the version of the file.
const Version = 1

// ErrDamaged is the error of a file that is not a manifest.
var ErrDamaged = errors.New("the file is damaged")

// Manifest is the content of the file. The zero value is that of a directory that has none.
type Manifest struct {
	Version  int       `json:"sluice_manifest"`
	Journals []Journal `json:"journals"`
	// Sources are those that keep positions, and Sinks those that keep bookmarks of unfinished files.
	Sources []Component `json:"sources"`
	Sinks   []Component `json:"sinks"`
}

// Journal is a directory in which a channel has stored events.
type Journal struct {
	// Dir is absolute. In the file it counts from the data directory, if it lies in that.
	Dir     string `json:"dir"`
	Channel string `json:"channel"`
	// Backlog says that the channel stores no more there, and that its sinks take these events first.
	Backlog bool `json:"backlog,omitempty"`
}

// Component is a source or a sink.
type Component struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Keys is a hash of its type's keys, by which it is known under another name.
	Keys string `json:"keys"`
	// Paths are the patterns or directories that a source reads. With IDSalt, they make it known too.
	Paths  []string `json:"paths,omitempty"`
	IDSalt string   `json:"id_salt,omitempty"`
	// Journals are the directories in which a source keeps its bookmarks, written as [Journal.Dir] is.
	Journals []string `json:"journals,omitempty"`
}

// Find returns the component with a name.
func Find(all []Component, name string) (Component, bool) {
	i := slices.IndexFunc(all, func(c Component) bool { return c.Name == name })
	if i < 0 {
		return Component{Name: name}, false
	}
	return all[i], true
}

// Path returns where the manifest of a data directory is.
func Path(dataDir string) string { return filepath.Join(dataDir, "manifest.json") }

// Read returns the manifest of a data directory.
func Read(dataDir string) (Manifest, error) {
	text, err := os.ReadFile(Path(dataDir))
	if errors.Is(err, fs.ErrNotExist) {
		return Manifest{}, nil
	} else if err != nil {
		return Manifest{}, err
	}
	var m Manifest
	err = json.Unmarshal(text, &m)
	switch {
	case m.Version > Version:
		return Manifest{}, fmt.Errorf("%s has format version %d, and this release reads up to %d; "+
			"run the newer release of Sluice that wrote it", Path(dataDir), m.Version, Version)
	case err != nil || m.Version == 0:
		return Manifest{}, fmt.Errorf("read %s: %w", Path(dataDir), ErrDamaged)
	}
	return m.withDirs(func(dir string) string {
		if filepath.IsAbs(dir) {
			return dir
		}
		return filepath.Join(dataDir, dir)
	}), nil
}

// withDirs returns a copy in which each directory is spelled another way.
func (m Manifest) withDirs(spell func(string) string) Manifest {
	m.Journals = slices.Clone(m.Journals)
	for i, j := range m.Journals {
		m.Journals[i].Dir = spell(j.Dir)
	}
	m.Sources = slices.Clone(m.Sources)
	for i, source := range m.Sources {
		m.Sources[i].Journals = nil
		for _, dir := range source.Journals {
			m.Sources[i].Journals = append(m.Sources[i].Journals, spell(dir))
		}
	}
	return m
}

// Write replaces the manifest of a data directory, durably.
func Write(dataDir string, m Manifest) error {
	m.Version = Version
	m = m.withDirs(func(dir string) string {
		if inside, err := filepath.Rel(dataDir, dir); err == nil && filepath.IsLocal(inside) {
			return inside
		}
		return dir
	})
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return disk.Replace(disk.OS, Path(dataDir), append(text, '\n'))
}
