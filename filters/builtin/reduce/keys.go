package reduce

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/sluice-stream/sluice/filters/builtin/internal/keyed"
	"github.com/sluice-stream/sluice/pipeline/state"
)

// formatTag starts every key, and has the version of the format. docs/formats.md describes it.
const formatTag = "r1"

// The keys that belong to no group.
var (
	// currentKey holds the prefix of the config that last had an event, and when it took over.
	currentKey = []byte(formatTag + "/current")
	// sequenceKey counts parts, so that those of one millisecond stay in the order they came.
	sequenceKey = []byte(formatTag + "/sequence")
	// firedKey holds the latest time for which a group's timer has fired.
	firedKey = []byte(formatTag + "/fired")
	// horizonKey holds the latest time at which a row can close, and has a timer there that does nothing. Closing the
	// windows goes as far as the last timer that is set, and a row gets its own only when its parts are folded.
	horizonKey = []byte(formatTag + "/horizon")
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

func layoutKey(prefix string) []byte { return []byte(formatTag + "/layout/" + prefix) }

// The kinds of a group's keys.
const (
	partKind = 'p'
	rowKind  = 'r'
	itemKind = 'i'
	// seenKind marks a value that unique has collected.
	seenKind = 's'
)

// groupID names a group. Its late events form a group of their own.
type groupID struct {
	hash [16]byte
	late bool
}

const groupKeyLength = keyed.PrefixLength + len(groupID{}.hash) + 2

// key returns the start of the group's keys of one kind, with room for the rest.
func (g group) key(kind byte) []byte {
	key := make([]byte, 0, groupKeyLength+16)
	key = append(key, g.layout.prefix...)
	key = append(key, g.id.hash[:]...)
	if g.id.late {
		return append(key, 1, kind)
	}
	return append(key, 0, kind)
}

// parseKey reads the start of a key that [group.key] made.
func parseKey(key []byte) (prefix string, id groupID, ok bool) {
	if len(key) < groupKeyLength {
		return "", id, false
	}
	prefix = string(key[:keyed.PrefixLength])
	copy(id.hash[:], key[keyed.PrefixLength:])
	id.late = key[groupKeyLength-2] == 1
	return prefix, id, strings.HasPrefix(prefix, formatTag)
}

// appendOrdered appends a number so that keys sort by it.
func appendOrdered(key []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(key, uint64(n)^1<<63)
}
