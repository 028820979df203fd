package soak

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Each line tells the filter what to do with it, with one of these actions.
const (
	keep = "keep"
	drop = "drop"
	fail = "fail"
	trap = "trap"
)

func actionOf(n int) string {
	switch {
	case n%10_007 == 5_000:
		return trap
	case n%997 == 500:
		return fail
	case n%10 == 3:
		return drop
	}
	return keep
}

var filler = strings.Repeat("the quick brown fox jumps over the lazy dog ", 2000)

// line returns the nth line of either log. Most are short, and a few are 64 KiB.
func line(n int) string {
	from := n % 43
	length := 20 + n*31%300
	if n%4001 == 2000 {
		length = 64 << 10
	}
	return fmt.Sprintf(`{"n":%d,"fate":%q,"text":"é日%s"}`, n, actionOf(n), filler[from:from+length])
}

const linesPerFile = 20_000

// A writer appends the same lines to both logs, and rotates them by renaming.
type writer struct {
	dir  string
	sent int
}

// run keeps to the rate until done, but writes no more than twice what was planned if the faults run late.
// Its last lines come after done, and so after the last reload.
func (w *writer) run(ctx context.Context, o Options, done <-chan struct{}) error {
	for start := time.Now(); !closed(done); {
		due := int(min(time.Since(start), 2*o.Duration).Seconds() * float64(o.Rate))
		if err := errors.Join(w.writeUpTo(due), sleep(ctx, 50*time.Millisecond)); err != nil {
			return err
		}
	}
	return w.writeUpTo(w.sent + 100)
}

func (w *writer) writeUpTo(end int) error {
	for w.sent < end {
		generation := w.sent / linesPerFile
		full := (generation + 1) * linesPerFile
		var text []byte
		for ; w.sent < min(end, full); w.sent++ {
			text = append(append(text, line(w.sent)...), '\n')
		}
		for _, name := range []string{"direct.log", "relayed.log"} {
			path := filepath.Join(w.dir, name)
			err := appendTo(path, text)
			if err == nil && w.sent == full { // as logrotate's dateext names them, with a day for each
				err = os.Rename(path, path+time.Date(2026, 1, 1+generation, 0, 0, 0, 0, time.UTC).Format("-20060102"))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func appendTo(path string, text []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	return errors.Join(err, f.Close())
}
