package elasticsearch

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/clock"
)

const maxIndexBytes = 255

// indexing decides which index an event goes to.
type indexing struct {
	Index template.Template `toml:"index,required"`
	template.Clock
}

// check finds the mistakes that no header could correct, by naming the index of a harmless event.
func (x *indexing) check() error {
	b := pipeline.NewBatch()
	defer b.Release()
	expander := x.Index.Expander(x.Clock)
	for _, e := range []pipeline.Event{x.addSample(b), b.Add(nil)} {
		if name, err := expander.Append(nil, e); err == nil {
			if err := x.checkName(lowerCase(name)); err != nil {
				return pipeline.KeyErrorf("index", "%w", err)
			}
		}
	}
	return nil
}

// addSample adds an event that fills every escape.
func (x *indexing) addSample(b *pipeline.Batch) pipeline.Event {
	e := b.Add(nil)
	for _, name := range x.Index.Names() {
		e.SetHeader(name, []byte("0"))
	}
	return e
}

// sampleName returns the index of a harmless event.
func (x *indexing) sampleName() string {
	b := pipeline.NewBatch()
	defer b.Release()
	name, _ := x.Index.Expander(x.Clock).Append(nil, x.addSample(b)) // the event lacks nothing
	return string(lowerCase(name))
}

// lowerCase returns a name as the server wants it. Bytes that are not UTF-8 stay, for checkName to refuse.
func lowerCase(name []byte) []byte {
	if !utf8.Valid(name) {
		return name
	}
	return bytes.ToLower(name)
}

// checkName applies the server's rules. It also keeps a header from leading to an internal index.
func (x *indexing) checkName(name []byte) error {
	var why string
	switch forbidden := bytes.IndexAny(name, `\/*?"<>|,#: `); {
	case len(name) == 0:
		return errors.New("the index name is empty")
	case len(name) > maxIndexBytes:
		why = fmt.Sprintf("it has %d bytes, and the limit is %d", len(name), maxIndexBytes)
	case !utf8.Valid(name), bytes.ContainsFunc(name, unicode.IsControl):
		why = "it must be printable UTF-8"
	case bytes.ContainsFunc(name, func(r rune) bool { return unicode.ToLower(r) != r }):
		why = "it must be lower case"
	case forbidden >= 0:
		why = fmt.Sprintf("it must not contain %q", name[forbidden])
	case strings.IndexByte("_-+", name[0]) >= 0:
		why = fmt.Sprintf("it must not start with %q", name[0])
	case string(name) == ".", string(name) == "..":
		why = "it must be more than dots"
	case name[0] == '.' && !strings.HasPrefix(x.Index.String(), "."):
		why = "only the key index itself may start it with a dot"
	default:
		return nil
	}
	return fmt.Errorf("%.255q cannot be an index name: %s", name, why)
}

// quote returns an index's name for a message. One that was made from an event is private.
func (x *indexing) quote(name string) string {
	if _, fixed := x.Index.Constant(); fixed {
		return strconv.Quote(name)
	}
	return pipeline.Private(name)
}

// indexNames names the indexes of one batch. It checks and allocates each distinct name once.
type indexNames struct {
	indexing *indexing
	expander *template.Expander
	scratch  []byte
	valid    map[string]string // the names, by their expansions
	now      time.Time

	last     pipeline.Event // the latest event that got a name
	lastName string
}

func (n *indexNames) reset(x *indexing) {
	*n = indexNames{indexing: x, expander: x.Index.Expander(x.Clock), scratch: n.scratch, valid: map[string]string{}, now: clock.Now()}
}

func (n *indexNames) of(e pipeline.Event) (_ string, err error) {
	if n.expander.Alike(e, n.last) {
		return n.lastName, nil
	}
	if n.indexing.Index.Timed() && e.Header("timestamp") == nil {
		n.expander.SetNow(n.timeOf(e))
	}
	if n.scratch, err = n.expander.Append(n.scratch[:0], e); err != nil {
		return "", fmt.Errorf("index %q: %w", n.indexing.Index, err)
	}
	name, ok := n.valid[string(n.scratch)]
	if !ok {
		lower := lowerCase(n.scratch)
		if err := n.indexing.checkName(lower); err != nil {
			return "", err
		}
		name = string(lower)
		n.valid[string(n.scratch)] = name
	}
	n.last = e
	n.lastName = name
	return name, nil
}

// timeOf returns the time of an event that has no header for it. Its arrival, unlike the present, is the same in a retry.
func (n *indexNames) timeOf(e pipeline.Event) time.Time {
	stamp := arrivalOf(e)
	if stamp == none {
		return n.now
	}
	return time.Unix(0, stamp)
}
