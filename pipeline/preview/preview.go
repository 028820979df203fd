// Package preview holds the optional contracts by which sinks and sources take part in `sluice test`. Their methods are
// called on a value that is checked but never opened. They make no connection and write nothing.
//
// It is outside the compatibility promise.
package preview

import (
	"context"
	"io"
	"log/slog"

	"github.com/sluice-stream/sluice/pipeline"
)

// Sink is a sink that can say what it would write. Any other sink is taken to write the event as it is.
type Sink interface {
	// Preview returns what Write would make of e. An error is the reason for which Write would reject it.
	Preview(e pipeline.Event) (Record, error)
}

// AddressKeys are the keys that a [Record.Address] may have.
var AddressKeys = []string{"index", "action", "id", "topic", "partition", "key", "path", "prefix"}

// Record is what a sink writes for one event. It may share its body with the event.
type Record struct {
	// Address says where it goes.
	Address map[string]string
	// Headers are those that the destination gets beside the body.
	Headers map[string]string
	// Body is nil if there is none. It has no line feed that only ends the record.
	Body []byte
}

// OfEvent returns the record of a sink that passes an event on as it is.
func OfEvent(e pipeline.Event) Record {
	r := Record{Headers: map[string]string{}, Body: e.Body()}
	for name, value := range e.Headers() {
		r.Headers[string(name)] = string(value)
	}
	return r
}

// TextSource is a source that makes events of text, by keys such as format and multiline.
type TextSource interface {
	// Stream sends the events of r. Of the intake it may use only BatchSize and Send.
	Stream(ctx context.Context, r io.Reader, in pipeline.Intake, log *slog.Logger) error
}

// FileSource is a [TextSource] that gives events headers by the file that they come from.
type FileSource interface {
	TextSource
	// PreviewFile shares with b the headers of the file at an absolute path. The path is empty if the case names none.
	// An error says that the source would not read such a file.
	PreviewFile(b *pipeline.Batch, path string) error
}
