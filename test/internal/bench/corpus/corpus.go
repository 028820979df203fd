// Package corpus supplies a benchmark's input, and knows what its output must be.
package corpus

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/zeebo/xxh3"
)

// A Text is some lines, repeated without end.
type Text struct {
	data   []byte
	before []Digest // before[n] is the digest of the first n lines
}

// New returns the text whose nth line, for n below period, is line(n).
func New(period int, line func(n int) string) *Text {
	t := &Text{before: make([]Digest, 1, period+1)}
	var d Digest
	for n := range period {
		t.data = append(t.data, line(n)...)
		d.Add(t.data[d.Bytes:])
		t.data = append(t.data, '\n')
		t.before = append(t.before, d)
	}
	return t
}

// Period returns how many lines there are before they repeat.
func (t *Text) Period() int { return len(t.before) - 1 }

// Line returns a line, less its line feed.
func (t *Text) Line(n int) []byte {
	n %= t.Period()
	return t.data[t.before[n].Bytes : t.before[n+1].Bytes-1]
}

// Digest returns the digest of the first n lines.
func (t *Text) Digest(n int) Digest {
	rounds := n / t.Period()
	all := t.before[t.Period()]
	rest := t.before[n%t.Period()]
	return Digest{rounds*all.Lines + rest.Lines, rounds*all.Bytes + rest.Bytes, uint64(rounds)*all.sum + rest.sum}
}

// WriteFile writes the first n lines, and leaves the disk nothing to do later.
func (t *Text) WriteFile(path string, n int) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	for ; n > 0 && err == nil; n -= t.Period() {
		_, err = f.Write(t.data[:t.before[min(n, t.Period())].Bytes])
	}
	return errors.Join(err, f.Sync(), f.Close())
}

// A Digest sums up some lines, whatever their order.
type Digest struct {
	// Bytes includes a line feed for each line.
	Lines, Bytes int
	sum          uint64
}

// Add adds a line that has no line feed.
func (d *Digest) Add(line []byte) {
	d.Lines++
	d.Bytes += len(line) + 1
	d.sum += xxh3.Hash(line)
}

// AddAll adds the lines of r.
func (d *Digest) AddAll(r io.Reader) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), 1<<20)
	for lines.Scan() {
		d.Add(lines.Bytes())
	}
	return lines.Err()
}

// ErrWrong is the error of an output that is not what it must be.
var ErrWrong = errors.New("wrong output")

// Check returns [ErrWrong] unless the same lines went into both digests, each as often.
func (d Digest) Check(want Digest) error {
	if d == want {
		return nil
	}
	return fmt.Errorf("%w: %d lines of %d bytes in all, with hash %x; want %d lines of %d bytes, with hash %x",
		ErrWrong, d.Lines, d.Bytes, d.sum, want.Lines, want.Bytes, want.sum)
}
