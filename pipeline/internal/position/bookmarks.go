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
			value := binary.LittleEndian.AppendUint64(nil, uint64(m.position))
			value = append(binary.LittleEndian.AppendUint64(value, t.Revision), t.saved.State...)
			bookmarks = append(bookmarks, transaction.Bookmark{Key: s.bookmarkPrefix() + t.saved.Key, Value: value})
		}
	}
	return bookmarks
}

// stored is what the channels together know of an origin.
type stored struct {
	saved    // the oldest of their positions, and the newest state
	channels int
	suspect  bool
}

// furthest returns, for each key, the bookmark with the highest position.
func (c Channel) furthest(prefix string) map[string]transaction.Bookmark {
	position := binary.LittleEndian.Uint64
	found := map[string]transaction.Bookmark{}
	for _, store := range c {
		for _, b := range store.Bookmarks(prefix) {
			earlier, known := found[b.Key]
			if len(b.Value) >= 16 && (!known || position(b.Value) > position(earlier.Value)) {
				found[b.Key] = b
			}
		}
	}
	return found
}

func (s *Set) readBookmarks() map[string]stored {
	all := map[string]stored{}
	for _, channel := range s.store.Channels {
		for _, b := range channel.furthest(s.bookmarkPrefix()) {
			key := strings.TrimPrefix(b.Key, s.bookmarkPrefix())
			position := int64(binary.LittleEndian.Uint64(b.Value))
			revision := binary.LittleEndian.Uint64(b.Value[8:])
			o := all[key]
			if o.channels == 0 || position < o.Position {
				o.Position = position
			}
			if revision >= o.Revision {
				o.State = b.Value[16:]
				o.Revision = revision
			}
			o.Key = key
			o.channels++
			o.suspect = o.suspect || b.Suspect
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
		if inAll && o.Position > t.Position || o.suspect && o.Position < t.Position {
			t.Position = o.Position
			t.next = o.Position
		}
		if o.Revision > t.Revision {
			t.saved.State = o.State
			t.Revision = o.Revision
		}
		s.changed()
	}
}
