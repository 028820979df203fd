package rolling

import (
	"bytes"
	"path"
	"strings"

	"github.com/sluice-stream/sluice/connectors/internal/template"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format/fileformat"
	"github.com/sluice-stream/sluice/pipeline/preview"
)

// Preview returns the directory and the prefix of an event's file, and its record before compression. For a binary
// format it gives the event in place of the record.
func Preview(config Config, dir template.Template, keys fileformat.Keys, e pipeline.Event) (preview.Record, error) {
	buckets, err := config.buckets(dir)
	if err != nil {
		return preview.Record{}, err
	}
	encoder, err := fileformat.New(keys.Format, keys.Compression)
	if err != nil {
		return preview.Record{}, err
	}
	config.Present = config.PathTime == "now"
	r := newRouter(buckets, config.Clock)
	if _, err := r.route(e); err != nil {
		return preview.Record{}, err
	}
	encoded, err := encoder.AppendRecord([]byte{}, e)
	if err != nil {
		return preview.Record{}, err
	}

	var record preview.Record
	switch {
	case keys.Format == "avro" || strings.HasPrefix(keys.Format, "sequence"):
		record = preview.OfEvent(e)
	case keys.Format == "raw":
		record.Body = encoded
	default:
		record.Body = bytes.TrimSuffix(encoded, []byte("\n"))
	}
	folder, prefix := path.Split(string(r.bucket))
	record.Address = map[string]string{"path": path.Clean(folder), "prefix": prefix}
	return record, nil
}
