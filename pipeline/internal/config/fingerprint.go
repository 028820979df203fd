package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/fileglob"
)

// wiringKeys are those of a source that say where its events go. The source itself never sees them.
var wiringKeys = []string{"channels", "interceptors", "selector", "ack"}

// isWiring reports whether a key only changes the way of a source's events, so that the component need not restart.
func isWiring(kind pipeline.Kind, key string) bool {
	return kind == pipeline.KindSource && slices.Contains(wiringKeys, key) || kind == pipeline.KindChannel && key == "interceptors"
}

var contentSeed = maphash.MakeSeed()

// watch makes the content of the files that a key names a part of the config.
func (t *table) watch(key, path string, isGlob bool) {
	files := []string{path}
	_, err := os.Stat(path)
	if isGlob {
		t.doc.willRead(fileglob.Base(path))
		files, err = fileglob.Expand(path)
	}
	t.state.absent[key] = errors.Is(err, fs.ErrNotExist)
	for _, file := range files {
		t.watchFile(file)
	}
}

// watchFilesOf watches the files that a component has found in its Check, such as a script's imports.
func (t *table) watchFilesOf(component any) {
	reader, ok := component.(interface{ WatchedFiles() []string })
	if !ok || t.doc.willRead == nil {
		return
	}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(reader.WatchedFiles()))) {
		t.watchFile(file)
	}
}

func (t *table) watchFile(file string) {
	t.doc.willRead(file)
	t.state.contents = append(t.state.contents, t.doc.hashes.get(file, func() uint64 { return contentOf(file) }))
}

// contentOf hashes a regular file. Whoever needs the file reports why it cannot be read.
func contentOf(path string) uint64 {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return 0
	}
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	var hash maphash.Hash
	hash.SetSeed(contentSeed)
	_, _ = io.Copy(&hash, file)
	return hash.Sum64()
}

// fingerprint stands for the values of the keys for which counts is true, and for the content of the watched files.
func (t *table) fingerprint(counts func(key string) bool) string {
	values := map[string]any{}
	for key, n := range t.entries {
		if counts(key) {
			values[key] = n.value
		}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v %v", values, t.state.contents))
	return string(sum[:])
}

// Fingerprint is equal in two configs if the group need not restart between them.
func (g *Group) Fingerprint() string {
	var all strings.Builder
	fmt.Fprintln(&all, g.Name, g.Processor, g.Policy, g.MaxPenalty)
	for _, sink := range g.Members {
		fmt.Fprintln(&all, sink.Name, sink.Limit(), sink.Fingerprint)
	}
	return all.String()
}

// WiredLike reports whether two sources agree in the keys that their fingerprints leave out.
func (s *Source) WiredLike(other *Source) bool {
	return slices.Equal(s.Channels, other.Channels) && slices.Equal(s.Interceptors, other.Interceptors) &&
		s.Selector == other.Selector && s.Ack == other.Ack
}
