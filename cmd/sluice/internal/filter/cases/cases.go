// Package cases reads and checks the test cases that are kept beside a filter or a config. docs/first-filter.md and
// docs/testing.md have their format.
package cases

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/filter/harness"
	"github.com/sluice-stream/sluice/pipeline"
)

// A project's cases are in File, and in the .toml files of Folder.
const (
	File   = "cases.toml"
	Folder = "cases"
)

const (
	version      = 1
	maxFileBytes = 16 << 20
)

// Case is what goes into a new instance of a filter, and what should come of it.
type Case struct {
	Name string
	// Place is its file and line.
	Place string
	// Keys configure the filter.
	Keys harness.Keys
	// Now is where the clock starts. It is zero if the case names no time.
	Now time.Time
	In  []Event

	Out []Event
	// Failed holds a part of each failure's reason.
	Failed []string
	// Dropped is nil when it is not checked.
	Dropped  *int64
	Counters map[string]int64
	// Refused is a part of the message with which the filter should refuse its keys.
	Refused string
}

// Event is an event, or an action. As an expectation it leaves unchecked the fields that are nil.
type Event struct {
	Body *string
	// NoBody says that the body is missing.
	NoBody  bool
	Headers map[string]string
	// Routes are sorted.
	Routes []string
	Action
}

// AddTo appends the event to b.
func (e Event) AddTo(b *pipeline.Batch) {
	var body []byte
	if e.Body != nil {
		body = []byte(*e.Body)
	}
	added := b.Add(body)
	for _, name := range sortedKeys(e.Headers) {
		added.SetHeader(name, []byte(e.Headers[name]))
	}
}

// Load returns the cases of the project in dir, or the first mistake with its place.
func Load(dir string) ([]Case, error) {
	files, err := Files(dir)
	if err != nil {
		return nil, err
	}
	return load(files, parse)
}

// Files returns the case files in dir.
func Files(dir string) (files []string, err error) {
	if _, err := os.Stat(filepath.Join(dir, File)); !errors.Is(err, fs.ErrNotExist) {
		files = append(files, filepath.Join(dir, File))
	}
	entries, err := os.ReadDir(filepath.Join(dir, Folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.EqualFold(filepath.Ext(name), ".toml") && name[0] != '.' {
			files = append(files, filepath.Join(dir, Folder, name))
		}
	}
	return files, nil
}

func load[C any](files []string, parse func(file, text string) ([]C, error)) ([]C, error) {
	var all []C
	for _, file := range files {
		text, err := read(file)
		if err != nil {
			return nil, err
		}
		cases, err := parse(file, text)
		if err != nil {
			return nil, err
		}
		all = append(all, cases...)
	}
	return all, nil
}

func read(file string) (string, error) {
	f, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if len(text) > maxFileBytes {
		return "", fmt.Errorf("%s is larger than the limit of 16 MiB; split it into files in %s/", file, Folder)
	}
	return string(text), err
}
