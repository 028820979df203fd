package position

import (
	"encoding/binary"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/transaction"
)

func (s *Set) bookmarkPrefix() string { return "source/" + s.source + "/" }

// UseBookmarks says whether the source's puts carry bookmarks from now on.
func (s *Set) UseBookmarks(use bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hasBookmarks = use
	if !use {
		s.forgotten = nil
	}
}

// Deletions returns the bookmarks that, once recorded, delete all those of a store whose keys start with prefix.
func Deletions(store transaction.Bookmarker, prefix string) (deletions []transaction.Bookmark) {
	for _, b := range store.Bookmarks(prefix) {
		deletions = append(deletions, transaction.Bookmark{Key: b.Key})
	}
	return deletions
}

// Withdraw deletes the source's bookmarks from a channel that it no longer keeps them in, once the positions file
// says as much.
func (s *Set) Withdraw(from transaction.Bookmarker) error {
	deletions := Deletions(from, s.bookmarkPrefix())
	if deletions == nil {
		return nil
	}
	if err := s.Save(); err != nil {
		return err
	}
	return from.Record(deletions...)
}

// Bookmarks returns what a put must carry if it holds the batches of these marks, which are in order.
func (s *Set) Bookmarks(marks []*Mark) (bookmarks []transaction.Bookmark) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range s.forgotten {
		bookmarks = append(bookmarks, transaction.Bookmark{Key: s.bookmarkPrefix() + key})
	}
	s.forgotten = nil
	for _, m := range marks {
		if t := m.tracker; !t.gone {
			value := encodeBookmark(saved{point: m.point, State: t.saved.State, Revision: t.Revision})
			bookmarks = append(bookmarks, transaction.Bookmark{Key: s.bookmarkPrefix() + t.saved.Key, Value: value})
		}
	}
	return bookmarks
}

// hasCursor is the bit of a bookmark's revision which says that a cursor precedes the state.
const hasCursor = 1 << 63

func encodeBookmark(o saved) []byte {
	value := binary.LittleEndian.AppendUint64(nil, uint64(o.Position))
	if o.Cursor == nil {
		value = binary.LittleEndian.AppendUint64(value, o.Revision)
	} else {
		value = binary.LittleEndian.AppendUint64(value, o.Revision|hasCursor)
		value = binary.AppendUvarint(value, uint64(len(o.Cursor)))
		value = append(value, o.Cursor...)
	}
	return append(value, o.State...)
}

func decodeBookmark(key string, value []byte) (o saved, ok bool) {
	if len(value) < 16 {
		return o, false
	}
	revision := binary.LittleEndian.Uint64(value[8:])
	o = saved{Key: key, Revision: revision &^ hasCursor, State: value[16:]}
	o.Position = int64(binary.LittleEndian.Uint64(value))
	if revision&hasCursor == 0 {
		return o, true
	}
	length, n := binary.Uvarint(o.State)
	if n <= 0 || length > uint64(len(o.State)-n) {
		return o, false
	}
	end := n + int(length)
	o.Cursor = o.State[n:end]
	o.State = o.State[end:]
	return o, true
}

// stored is what the channels together know of an origin.
type stored struct {
	saved    // the oldest of their positions, and the newest state
	channels int
	suspect  bool
}

// furthest returns, for each origin, the bookmark that has got furthest.
func (c Channel) furthest(prefix string) map[string]stored {
	found := map[string]stored{}
	for _, store := range c {
		for _, b := range store.Bookmarks(prefix) {
			o, ok := decodeBookmark(strings.TrimPrefix(b.Key, prefix), b.Value)
			earlier, known := found[o.Key]
			if ok && (!known || earlier.before(o.point)) {
				found[o.Key] = stored{saved: o, suspect: b.Suspect}
			}
		}
	}
	return found
}

func (s *Set) readBookmarks() map[string]stored {
	all := map[string]stored{}
	for _, channel := range s.store.Channels {
		for key, b := range channel.furthest(s.bookmarkPrefix()) {
			o := all[key]
			if o.channels == 0 || b.before(o.point) {
				o.point = b.point
			}
			if b.Revision >= o.Revision {
				o.State = b.State
				o.Revision = b.Revision
			}
			o.Key = key
			o.channels++
			o.suspect = o.suspect || b.suspect
			all[key] = o
		}
	}
	return all
}

// adoptBookmarks moves each origin to where every channel has it: the positions file may lag behind them.
// After damage to a channel it may instead be ahead. If the file is not whole, bookmarks stand in for it.
func (s *Set) adoptBookmarks(fileIsWhole bool) {
	for key, o := range s.readBookmarks() {
		t := s.trackers[key]
		inAll := o.channels == len(s.store.Channels)
		if t == nil && fileIsWhole {
			s.forgotten = append(s.forgotten, key)
			continue
		} else if t == nil {
			t = s.add(saved{Key: key})
		}
		if inAll && t.before(o.point) || o.suspect && o.before(t.point) {
			t.point = o.point
			t.next = o.point
		}
		if o.Revision > t.Revision {
			t.saved.State = o.State
			t.Revision = o.Revision
		}
		s.changed()
	}
}
