package csvscan

import (
	"strconv"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// Columns names the cells of records. No two columns get the same name: the second "id" becomes "id_2", and a column
// with no name is called by its number, as in "column3". It is not safe for concurrent use.
type Columns struct {
	named   int
	keys    [][]byte       // each name as JSON, with its colon
	repeats map[string]int // how often each key was asked for
}

// NewColumns returns the columns with these names, which may be empty or repeated.
func NewColumns(names []string) *Columns {
	c := &Columns{named: len(names), keys: make([][]byte, len(names)), repeats: map[string]int{}}
	// The given names go first, so that no made-up name takes one of them.
	for i, name := range names {
		if name != "" && c.repeats[keyOf(name)] == 0 {
			c.keys[i] = c.claim(name)
		}
	}
	for i, name := range names {
		if name == "" {
			c.keys[i] = c.claim(numbered(i))
		} else if c.keys[i] == nil {
			c.keys[i] = c.claim(name)
		}
	}
	return c
}

func numbered(i int) string { return "column" + strconv.Itoa(i+1) }

func keyOf(name string) string { return string(jsonscan.AppendQuote(nil, []byte(name))) + ":" }

// claim returns the key for one more column that would like a name.
func (c *Columns) claim(name string) []byte {
	wanted := keyOf(name)
	key := wanted
	for c.repeats[key] > 0 {
		c.repeats[wanted]++
		key = keyOf(name + "_" + strconv.Itoa(c.repeats[wanted]))
	}
	c.repeats[key] = 1
	return []byte(key)
}

// AppendObject appends a record as a JSON object of strings. A short record lacks the last columns. A long one gets
// numbered columns, up to its last cell that is not blank.
func (c *Columns) AppendObject(dst []byte, r *Record) []byte {
	n := r.Len()
	if n > c.named {
		n = max(r.Width(), c.named)
	}
	for len(c.keys) < n {
		c.keys = append(c.keys, c.claim(numbered(len(c.keys))))
	}
	dst = append(dst, '{')
	for i, key := range c.keys[:n] {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, key...)
		dst = jsonscan.AppendQuote(dst, r.Cell(i))
	}
	return append(dst, '}')
}
