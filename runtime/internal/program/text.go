package program

import (
	"bytes"

	"github.com/sluice-stream/sluice/pipeline"
)

// textProtocol sends bodies as they are.
type textProtocol struct{}

func (textProtocol) refusal(e pipeline.Event) string {
	if bytes.Contains(e.Body(), newline) {
		return `the body holds a line break, so it cannot be sent as one line; set format = "json" for the filter`
	}
	return ""
}

func (textProtocol) apply(e pipeline.Event, answer []byte, limit int64) (int64, error) {
	size := int64(len(answer))
	if size <= limit && !bytes.Equal(answer, e.Body()) {
		e.SetBody(answer)
	}
	return size, nil
}
