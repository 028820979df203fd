package program

import (
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// jsonProtocol sends whole events, and takes edits as answers. It keeps its buffers from one answer to the next.
type jsonProtocol struct {
	fail func(e pipeline.Event, reason string)

	answer  []byte // the one that is being read
	repeats jsonscan.RepeatFinder
	edit    edit
	strings []byte // holds those of edit
	stale   [][]byte
}

func (*jsonProtocol) refusal(pipeline.Event) string { return "" }

// A stringEncoding is how bytes are written in a JSON string, which can hold only UTF-8.
type stringEncoding int

const (
	asText stringEncoding = iota
	asBase64
)

// encodingOf returns how a header is written in the line that the program gets.
func encodingOf(name, value []byte) stringEncoding {
	if format.IsTextHeader(name, value) {
		return asText
	}
	return asBase64
}
