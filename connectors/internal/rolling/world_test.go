package rolling

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path"
	"slices"

	"github.com/sluice-stream/sluice/pipeline/transaction"
)

var errCrash = errors.New("crashed")

// world is a filesystem and a channel in memory. Both know what they have made durable, and can fail at any step.
type world struct {
	transaction.Ledger
	random        *rand.Rand
	steps, failAt int // every step from failAt on fails; 0 means never

	files, durableFiles map[string]*node
	handles, mostOpen   int

	commits []commit // the first is durable, the rest may be
	records int
	suspect bool
	busy    bool // no file can be reclaimed yet
	lost    int  // events that the writer reported

	refusing func(dir string) bool // reports whether a directory refuses the next step

	maxFiles int
	reopens  bool
}

type node struct {
	data   []byte
	synced int
}

// commit is a state of the channel.
type commit struct {
	taken     int
	bookmarks map[string][]byte
}

func newWorld(seed uint64) *world {
	return &world{
		random: rand.New(rand.NewPCG(seed, 0)), files: map[string]*node{}, durableFiles: map[string]*node{},
		commits: []commit{{bookmarks: map[string][]byte{}}}, maxFiles: 100,
	}
}

// step runs effect, unless the world has failed. The step that fails may take effect all the same.
func (w *world) step(effect func() error) error {
	w.steps++
	if w.failAt == 0 || w.steps < w.failAt {
		return effect()
	}
	if w.steps == w.failAt && w.random.IntN(2) == 0 {
		_ = effect()
	}
	return errCrash
}

// stepIn is a step that the directory may refuse.
func (w *world) stepIn(dir string, effect func() error) error {
	if w.refusing != nil && w.refusing(dir) {
		return fs.ErrPermission
	}
	return w.step(effect)
}

// kill loses any number of the commits that are not durable.
func (w *world) kill() { w.commits = w.commits[:1+w.random.IntN(len(w.commits))] }

// cutPower also loses, at random, what the filesystem has not synced.
func (w *world) cutPower() {
	w.kill()
	w.commits = []commit{w.last()}
	if w.random.IntN(2) == 0 {
		w.files = w.durableFiles
	}
	w.durableFiles = maps.Clone(w.files)
	for _, name := range w.names() {
		n := w.files[name]
		n.synced += w.random.IntN(len(n.data) - n.synced + 1)
		n.data = n.data[:n.synced]
	}
}

func (w *world) names() []string { return slices.Sorted(maps.Keys(w.files)) }
func (w *world) last() commit    { return w.commits[len(w.commits)-1] }

func (w *world) next(events int, bookmarks []transaction.Bookmark) commit {
	c := commit{w.last().taken + events, maps.Clone(w.last().bookmarks)}
	for _, b := range bookmarks {
		c.bookmarks[b.Key] = b.Value
		if b.Value == nil {
			delete(c.bookmarks, b.Key)
		}
	}
	return c
}

// checkpoint is a commit of some events.
type checkpoint struct {
	transaction.Checkpoint
	world  *world
	events int
	last   bool
}

func (w *world) checkpoint(events int) checkpoint { return checkpoint{world: w, events: events} }
func (w *world) lastCheckpoint() checkpoint       { return checkpoint{world: w, last: true} }

func (c checkpoint) Last() bool { return c.last }

func (c checkpoint) Store(bookmarks ...transaction.Bookmark) error {
	if c.events+len(bookmarks) == 0 {
		return nil
	}
	w := c.world
	return w.step(func() error {
		w.commits = append(w.commits, w.next(c.events, bookmarks))
		return nil
	})
}

func (w *world) Bookmarks() (list []transaction.Bookmark) {
	for _, key := range slices.Sorted(maps.Keys(w.last().bookmarks)) {
		list = append(list, transaction.Bookmark{Key: key, Value: w.last().bookmarks[key], Suspect: w.suspect})
	}
	return list
}

func (w *world) Record(bookmarks ...transaction.Bookmark) error {
	return w.step(func() error {
		w.commits = []commit{w.next(0, bookmarks)}
		w.records++
		w.suspect = false
		return nil
	})
}

func (w *world) Lose(events int) { w.lost += events }

func (w *world) Parallel() int { return 1 }

func (w *world) MkdirAll(_ context.Context, dir string) ([]string, error) {
	return nil, w.stepIn(dir, func() error { return nil })
}

func (w *world) SyncDir(_ context.Context, dir string) error {
	return w.stepIn(dir, func() error {
		maps.DeleteFunc(w.durableFiles, func(name string, _ *node) bool { return path.Dir(name) == dir })
		for name, n := range w.files {
			if path.Dir(name) == dir {
				w.durableFiles[name] = n
			}
		}
		return nil
	})
}

func (w *world) Exists(_ context.Context, name string) (bool, error) {
	return w.files[name] != nil, nil
}

func (w *world) Create(_ context.Context, name string) (File, error) {
	n := new(node)
	if err := w.stepIn(path.Dir(name), func() error { w.files[name] = n; return nil }); err != nil {
		return nil, err
	}
	return w.open(name, 0), nil
}

func (w *world) open(name string, size int64) File {
	w.handles++
	w.mostOpen = max(w.mostOpen, w.handles)
	return &handle{world: w, node: w.files[name], name: name, size: size}
}

// reopener is a world whose files can be opened again.
type reopener struct{ *world }

func (r reopener) Reopen(_ context.Context, name string, size int64) (File, error) {
	if err := r.change(name, func(*node) {}); err != nil {
		return nil, err
	}
	return r.open(name, size), nil
}

func (w *world) ReadAt(_ context.Context, name string, data []byte, offset int64) error {
	if w.files[name] == nil {
		return fs.ErrNotExist
	}
	return w.files[name].readAt(data, offset)
}

func (n *node) readAt(data []byte, offset int64) error {
	if offset+int64(len(data)) > int64(len(n.data)) {
		return io.EOF
	}
	copy(data, n.data[offset:])
	return nil
}

func (w *world) change(name string, effect func(*node)) error {
	return w.stepIn(path.Dir(name), func() error {
		if w.files[name] == nil {
			return fs.ErrNotExist
		}
		effect(w.files[name])
		return nil
	})
}

func (w *world) Reclaim(_ context.Context, name string) (size int64, err error) {
	if w.busy {
		return 0, ErrBusy
	}
	err = w.change(name, func(n *node) { size = int64(len(n.data)) })
	return size, err
}

func (w *world) Truncate(_ context.Context, name string, size int64) error {
	return w.change(name, func(n *node) {
		n.data = n.data[:size]
		n.synced = int(size)
	})
}

func (w *world) Rename(_ context.Context, from, to string) error {
	return w.change(from, func(n *node) { w.files[to] = n; delete(w.files, from) })
}

func (w *world) Remove(_ context.Context, name string) error {
	return w.change(name, func(*node) { delete(w.files, name) })
}

type handle struct {
	world *world
	node  *node
	name  string
	size  int64
}

func (h *handle) Check(context.Context) error {
	if h.world.files[h.name] != h.node || int64(len(h.node.data)) != h.size {
		return ErrChangedOutside
	}
	if h.world.refusing != nil && h.world.refusing(path.Dir(h.name)) {
		return fs.ErrPermission
	}
	return nil
}

func (h *handle) ReadAt(_ context.Context, data []byte, offset int64) error {
	return h.node.readAt(data, offset)
}

// Append takes two steps, so that a failure can tear it.
func (h *handle) Append(_ context.Context, data []byte) error {
	add := func(part []byte) error {
		return h.world.stepIn(path.Dir(h.name), func() error {
			h.node.data = append(h.node.data, part...)
			h.size += int64(len(part))
			return nil
		})
	}
	return errors.Join(add(data[:len(data)/2]), add(data[len(data)/2:]))
}

func (h *handle) Sync(context.Context) error {
	return h.world.step(func() error { h.node.synced = len(h.node.data); return nil })
}

func (h *handle) Close(context.Context) error {
	h.world.handles--
	return h.world.step(func() error { return nil })
}
