package elasticsearch

import (
	"bytes"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
	"github.com/sluice-stream/sluice/pipeline/preview"
)

// Preview implements [preview.Sink].
func (s *sink) Preview(e pipeline.Event) (preview.Record, error) {
	b, err := newBulk(s, s.startsWithTimestamps())
	if err != nil {
		return preview.Record{}, err
	}
	defer b.release()
	if err := b.add(e); err != nil {
		return preview.Record{}, err
	}
	it := b.items[0]
	record := preview.Record{Address: map[string]string{"index": it.index, "action": string(it.action)}}
	if quoted := b.bytes(it.id); len(quoted) > 0 {
		id, _ := jsonscan.AppendUnquote(nil, quoted)
		record.Address["id"] = string(id)
	}
	if it.action != actionDelete {
		record.Body = bytes.Clone(bytes.TrimSuffix(b.bytes(it.source), []byte("\n")))
	}
	return record, nil
}
