package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/pipeline"
)

// standIn is the text of a variable or a secret file that an offline load does not have.
const standIn = "unset"

// Offline loads a config away from the machine that will run it. A variable that is not set and a secret file that
// cannot be read are then no mistake, nor is a file that a source, channel, sink or reporter names.
// The result must not be run.
type Offline struct {
	// Isolated hides this machine's variables and secret files, and puts Env and SecretFiles in their place.
	Isolated bool
	Env      map[string]string
	// SecretFiles holds the text of each file, by its path as the config has it.
	SecretFiles map[string]string
}

// gaps is what an offline load lacked for one component.
type gaps struct {
	filter bool              // the component is an interceptor or selector
	names  []string          // of the variables and secret files
	keys   []string          // whose values hold a stand-in
	files  map[string]string // the paths that cannot be read, by key
}

// Missing names the variables and secret files that the component uses, and that an offline load did not have.
func (c *Component) Missing() []string {
	return slices.Compact(slices.Sorted(slices.Values(c.table.state.gaps.names)))
}

func (d *document) lookupEnv(name string) (string, bool) {
	if d.offline == nil || !d.offline.Isolated {
		return os.LookupEnv(name)
	}
	value, set := d.offline.Env[name]
	return value, set
}

func (d *document) readSecretFile(path string) (string, error) {
	if d.offline == nil || !d.offline.Isolated {
		return readFile(path)
	}
	for name, text := range d.offline.SecretFiles {
		if filepath.Clean(name) == filepath.Clean(path) || filepath.Join(d.dir, name) == path {
			return text, nil
		}
	}
	return "", fs.ErrNotExist
}

// noteStandIns gives a key the stand-ins that the document has handed out since the last call.
func (t *table) noteStandIns(key string) {
	if t.doc.standIns == nil {
		return
	}
	t.state.gaps.names = append(t.state.gaps.names, t.doc.standIns...)
	t.state.gaps.keys = append(t.state.gaps.keys, key)
	t.doc.standIns = nil
}

// noteFile remembers a field that names a file which cannot be read.
func (t *table) noteFile(f field) {
	if t.doc.offline == nil || f.value.Type() != reflect.TypeFor[pipeline.Path]() || f.value.String() == "" {
		return
	}
	if _, err := os.Stat(f.value.String()); err != nil {
		t.state.gaps.files[t.prefix+f.key] = f.value.String()
	}
}

// hasStandIn reports whether there is one in a key's value.
func (g *gaps) hasStandIn(key string) bool {
	return slices.ContainsFunc(g.keys, func(k string) bool { return k == key || strings.HasPrefix(k, key+".") })
}

// explains reports whether a mistake that a component's Check found in a key may be due to what the load lacked.
// A filter needs its files, and one of its keys may hold a whole program, so less is excused there.
func (g *gaps) explains(key string, err error) bool {
	path, absent := g.files[key]
	unreadable := errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || absent && strings.Contains(err.Error(), path)
	if g.filter {
		return g.hasStandIn(key) && unreadable
	}
	return g.hasStandIn(key) || absent && unreadable
}
