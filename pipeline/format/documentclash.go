package format

import (
	"bytes"
	"slices"

	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// displacedPrefix starts the new name of a body's member that has made way for one that the agent adds.
const displacedPrefix = "original_"

// clashes finds the members of a body that stand in the way of those that are added to it. Elasticsearch reads a dot in
// a name as nesting, so "a.b" clashes with {"a":{"b":1}}, with "a.b.c", and with an "a" that is no object.
type clashes struct {
	renamed []int // the offsets of the names that get displacedPrefix
	// prefixed are the names that a renamed member could run into. They get one more prefix.
	prefixed []int
	name     []byte
}

func (c *clashes) reset() { c.renamed = c.renamed[:0] }

// makeRoom notes which members of object must make way for a new one. It returns false if the only one in the way has
// the same value, so that none has to be added.
func (c *clashes) makeRoom(object []byte, name string, value []byte) (needed bool) {
	before := len(c.renamed)
	c.prefixed = c.prefixed[:0]
	same := c.find(object, 0, []byte(name), value)
	switch found := len(c.renamed) - before; {
	case found == 1 && same:
		c.renamed = c.renamed[:before]
		return false
	case found > 0:
		c.renamed = append(c.renamed, c.prefixed...)
	}
	return true
}

// find looks through the object at text[start]. It reports whether that has this very name and value.
func (c *clashes) find(text []byte, start int, name, value []byte) (same bool) {
	members := jsonscan.Open(text, start, maxDocumentDepth)
	for members.Next() {
		c.name, _ = jsonscan.AppendUnescape(c.name[:0], members.Name())
		offset := members.NameSpan.Start + len(`"`)
		switch {
		case bytes.Equal(c.name, name):
			same = same || bytes.Equal(members.Value(), value)
			c.renamed = append(c.renamed, offset)
		case isParent(c.name, name) && isObject(members.Value()):
			same = c.find(text, members.ValueSpan.Start, name[len(c.name)+1:], value) || same
		case isParent(c.name, name), isParent(name, c.name):
			c.renamed = append(c.renamed, offset)
		case bytes.HasPrefix(c.name, []byte(displacedPrefix)) && bytes.Equal(stem(c.name), stem(name)):
			c.prefixed = append(c.prefixed, offset)
		}
	}
	return same
}

func isParent(parent, name []byte) bool {
	return len(name) > len(parent) && name[len(parent)] == '.' && bytes.HasPrefix(name, parent)
}

// stem returns a name up to its first dot, less every displacedPrefix.
func stem(name []byte) []byte {
	for bytes.HasPrefix(name, []byte(displacedPrefix)) {
		name = name[len(displacedPrefix):]
	}
	name, _, _ = bytes.Cut(name, []byte("."))
	return name
}

// appendRenamed appends the object that makeRoom has seen, or the start of it, on one line.
func (c *clashes) appendRenamed(dst, object []byte) []byte {
	slices.Sort(c.renamed)
	copied := 0
	for _, offset := range slices.Compact(c.renamed) {
		dst = appendOnOneLine(dst, object[copied:offset])
		dst = append(dst, displacedPrefix...)
		copied = offset
	}
	return appendOnOneLine(dst, object[copied:])
}
