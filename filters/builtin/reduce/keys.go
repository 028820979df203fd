package reduce

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/filters/builtin/internal/keyed"
	"github.com/sluice-stream/sluice/pipeline/state"
)

const (
	// formatTag has the version of the format. docs/formats.md describes it.
	formatTag = "r1"
	// keyStart starts every key. The keys are linked, so that a group can only be cleared whole.
	keyStart = state.LinkedPrefix + formatTag
	// prefixLength is the length of a layout's prefix.
	prefixLength = len(state.LinkedPrefix) + keyed.PrefixLength
)

// The keys that belong to no group.
var (
	// currentKey holds the prefix of the config that last had an event, and when it took over.
	currentKey = []byte(keyStart + "/current")
	// sequenceKey counts parts, so that those of one millisecond stay in the order they came.
	sequenceKey = []byte(keyStart + "/sequence")
	// firedKey holds the latest time for which a group's timer has fired.
	firedKey = []byte(keyStart + "/fired")
	// horizonKey holds the latest time at which a row can close, and has a timer there that does nothing. Closing the
	// windows goes as far as the last timer that is set, and a row gets its own only when its parts are folded.
	horizonKey = []byte(keyStart + "/horizon")
)

// timeAt returns the time that a key holds, or the earliest of all.
func timeAt(run *state.Run, key []byte) int64 {
	data, found := run.Get(key)
	if !found {
		return math.MinInt64
	}
	at, _ := binary.Varint(data)
	return at
}

// raise stores a time, if it is later than the one that a key holds.
func raise(run *state.Run, key []byte, at int64) error {
	if at <= timeAt(run, key) {
		return nil
	}
	return run.Put(key, binary.AppendVarint(nil, at), 0)
}

func layoutKey(prefix string) []byte { return []byte(keyStart + "/layout/" + prefix) }

// The kinds of a group's keys.
const (
	partKind = "/part"
	rowKind  = "/row"
	itemKind = "/item"
	// seenKind marks a value that unique has collected.
	seenKind = "/seen"
)

const lateMark = "/late"

// groupID names a group. Its late events form a group of their own.
type groupID struct {
	// name is from a [groupName]. Nothing after it in a key may hold a bracket.
	name string
	late bool
}

// key returns the start of the group's keys of one kind, with room for the rest.
func (g group) key(kind string) []byte {
	key := make([]byte, 0, prefixLength+len(g.id.name)+48)
	key = append(key, g.layout.prefix...)
	key = append(key, g.id.name...)
	if g.id.late {
		key = append(key, lateMark...)
	}
	return append(key, kind...)
}

// parseKey reads the start of a key that [group.key] made.
func parseKey(data []byte) (prefix string, id groupID, ok bool) {
	key := string(data)
	nameEnd := strings.LastIndexByte(key, ']') + 1
	if nameEnd <= prefixLength || !strings.HasPrefix(key, keyStart) {
		return "", id, false
	}
	id.name = key[prefixLength:nameEnd]
	id.late = strings.HasPrefix(key[nameEnd:], lateMark)
	return key[:prefixLength], id, true
}

// appendOrdered appends a number so that keys sort by it: a letter for how many digits it has, and then those.
func appendOrdered(key []byte, n int64) []byte {
	if n < 0 {
		return fmt.Appendf(key, "/-%019d", n-math.MinInt64)
	}
	var room [19]byte
	digits := strconv.AppendInt(room[:0], n, 10)
	key = append(key, '/', 'a'+byte(len(digits)-1))
	return append(key, digits...)
}
