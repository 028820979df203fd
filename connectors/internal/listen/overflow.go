package listen

import (
	"errors"
	"os"
	"sync"
)

// overflowFile is one sparse file with a slot for each message that is on disk. It has no name, so a crash leaves
// nothing behind, and it exists only while a slot is in use. It is safe for concurrent use.
type overflowFile struct {
	dir      string
	slotSize int64

	mu     sync.Mutex
	file   *os.File
	slots  int
	unused []*slot
}

// slot is the part of the file that starts at offset.
type slot struct {
	*os.File
	offset int64
}

func (o *overflowFile) take() (*slot, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if last := len(o.unused) - 1; last >= 0 {
		s := o.unused[last]
		o.unused = o.unused[:last]
		return s, nil
	}
	if o.file == nil {
		if err := o.create(); err != nil {
			return nil, err
		}
	}
	s := &slot{o.file, int64(o.slots) * o.slotSize}
	o.slots++
	return s, nil
}

func (o *overflowFile) create() error {
	if err := os.MkdirAll(o.dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(o.dir, "overflow")
	if err != nil {
		return err
	}
	if err := os.Remove(file.Name()); err != nil {
		return errors.Join(err, file.Close())
	}
	o.file = file
	return nil
}

func (o *overflowFile) free(s *slot) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unused = append(o.unused, s)
	if len(o.unused) == o.slots {
		_ = o.file.Close() // nothing in it is needed
		o.file = nil
		o.slots = 0
		o.unused = nil
	}
}
