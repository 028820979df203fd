package rolling

import (
	"errors"
	"io"

	"github.com/zeebo/xxh3"
)

// maxTail is how many of a file's last bytes identify it.
const maxTail = 255

// content describes what a file holds. Its last bytes tell it from another file of the same name. An inode number
// would not do, since that changes when a volume is copied or restored.
type content struct {
	length   int64
	events   int64
	tailSize uint8
	tailHash uint64
}

// extend notes that data, which holds this many events, was appended.
func (c *content) extend(data []byte, events int) {
	tail := data[max(len(data)-maxTail, 0):]
	c.length += int64(len(data))
	c.events += int64(events)
	c.tailSize = uint8(len(tail))
	c.tailHash = xxh3.Hash(tail)
}

// reader fills data from a file, like [File.ReadAt].
type reader func(data []byte, offset int64) error

// foundBy reports whether a file starts with this content. More bytes may follow.
func (c content) foundBy(read reader) (bool, error) {
	if c.tailSize == 0 {
		return true, nil
	}
	tail := make([]byte, c.tailSize)
	err := read(tail, c.length-int64(len(tail)))
	if errors.Is(err, io.EOF) || absent(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return xxh3.Hash(tail) == c.tailHash, nil
}
