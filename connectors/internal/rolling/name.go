package rolling

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
)

// The values of the key numbering, besides the default.
const (
	byMillis = "millis"
	bySeries = "series"
	byDate   = "dated"
)

var (
	errTaken = errors.New("the name is taken, and a file is never overwritten; move it away")
	// lastMillis keeps the writers of one process from choosing the same number.
	lastMillis atomic.Int64
)

func nextMillis() int64 {
	for {
		last := lastMillis.Load()
		if next := max(last+1, time.Now().UnixMilli()); lastMillis.CompareAndSwap(last, next) {
			return next
		}
	}
}

// mayClash reports whether another writer may choose the same name.
func (c *Config) mayClash() bool {
	return c.Numbering == byMillis || c.Numbering == bySeries || c.Numbering == byDate
}

// nextEntry returns the names for a new file.
func (w *Writer) nextEntry(dir, prefix string) entry {
	w.named++
	name := prefix
	switch w.config.Numbering {
	case byMillis:
		name += fmt.Sprint(".", nextMillis())
	case bySeries:
		name += fmt.Sprintf("%d-%d", w.series, w.named)
	case byDate:
		name += fmt.Sprintf("%s-%d", w.config.In(time.Now()).Format("20060102150405"), w.named)
	default:
		if name != "" {
			name += "."
		}
		w.lastStamp = max(w.lastStamp+1, time.Now().UnixMicro())
		stamp := strings.Replace(time.UnixMicro(w.lastStamp).UTC().Format("20060102-150405.000000"), ".", "-", 1)
		name += fmt.Sprintf("%s-%012x", stamp, w.token)
	}
	name += w.config.suffix(w.encoder.Extension())
	return entry{inUse: dir + w.config.InUsePrefix + name + w.config.InUseSuffix, final: dir + name}
}

// freeEntry returns names that no file has. Once they are in the ledger, recovery would take another's file for ours.
func (w *Writer) freeEntry(ctx context.Context, dir, prefix string) (entry, error) {
	for {
		e := w.nextEntry(dir, prefix)
		err := w.checkFree(ctx, e.inUse)
		if !w.config.mayClash() {
			return e, err
		}
		if err == nil && e.final != e.inUse {
			err = w.checkFree(ctx, e.final)
		}
		if !errors.Is(err, errTaken) {
			return e, err
		}
	}
}

// freeFinal returns the name under which to finish a file. If another writer has taken that meanwhile, the writer's
// mark goes before the suffix.
func (w *Writer) freeFinal(ctx context.Context, name string) (string, error) {
	err := w.checkFree(ctx, name)
	if errors.Is(err, errTaken) && w.config.mayClash() {
		suffix := w.config.suffix(w.encoder.Extension())
		name = fmt.Sprintf("%s-%012x%s", strings.TrimSuffix(name, suffix), w.token, suffix)
		err = w.checkFree(ctx, name)
	}
	return name, err
}

func (w *Writer) checkFree(ctx context.Context, name string) error {
	taken, err := w.fs.Exists(ctx, name)
	if taken {
		return fmt.Errorf("%s: %w", name, errTaken)
	}
	return err
}

// forgetUncreated takes the files that were never made out of the ledger, since another writer may make them.
func (w *Writer) forgetUncreated(files []*file) error {
	var unmade []entry
	for _, f := range files {
		if !f.mayExist {
			unmade = append(unmade, f.entry)
		}
	}
	if !w.config.mayClash() {
		return nil
	}
	return w.record(unmade, entry.deletion)
}
