package reduce

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"

	"github.com/sluice-stream/sluice/filters/builtin/internal/keyed"
)

// maxNameBytes leaves room in a key for the rest.
const maxNameBytes = 1 << 10

// groupName builds the name of a group from its values, as in ":5:3[alice,web]". The lengths come first, so that no
// name is the start of another, whatever the values hold.
type groupName struct{ lengths, values []byte }

func (n *groupName) reset() {
	n.lengths = n.lengths[:0]
	n.values = n.values[:0]
}

// add adds a value, which is nil if it is missing.
func (n *groupName) add(text []byte) {
	if len(n.lengths) > 0 {
		n.values = append(n.values, ',')
	}
	n.lengths = append(n.lengths, ':')
	switch {
	case text == nil:
	case len(text) > keyed.MaxPlainText:
		n.lengths = append(n.lengths, '#')
		n.values = appendHash(n.values, text)
	default:
		n.lengths = strconv.AppendInt(n.lengths, int64(len(text)), 10)
		n.values = append(n.values, text...)
	}
}

func (n *groupName) String() string {
	name := string(n.lengths) + "[" + string(n.values) + "]"
	if len(name) > maxNameBytes {
		return "#[" + string(appendHash(nil, []byte(name))) + "]"
	}
	return name
}

func appendHash(key, text []byte) []byte {
	hash := sha256.Sum256(text)
	return hex.AppendEncode(key, hash[:16])
}
