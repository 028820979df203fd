package position

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
)

// Version is the version of the positions file, which docs/formats.md describes.
const Version = 1

// The file is lines of JSON, each behind its own checksum, so damage costs only the lines that it touches.
type fileHead struct {
	Version int `json:"sluice_positions"`
	Origins int `json:"origins"`
}

func checksum(text []byte) []byte { return fmt.Appendf(nil, "%08x ", crc32.ChecksumIEEE(text)) }

func encodeFile(origins []saved) (file []byte) {
	line := func(value any) {
		text, _ := json.Marshal(value) // these types always marshal
		file = append(append(append(file, checksum(text)...), text...), '\n')
	}
	line(fileHead{Version, len(origins)})
	for _, o := range origins {
		line(o)
	}
	return file
}

// decodeFile returns the intact origins, and whether those are all.
func decodeFile(file []byte) (origins []saved, whole bool, err error) {
	var head fileHead
	for line := range bytes.Lines(file) {
		// Damage can swallow a line break, so take the checksum from just before the last object on the line.
		start := bytes.LastIndex(line, []byte(` {"`)) + 1
		text := bytes.TrimSpace(line[start:])
		var fields struct {
			fileHead
			saved
		}
		if !bytes.HasSuffix(line[:start], checksum(text)) || json.Unmarshal(text, &fields) != nil {
			continue
		}
		switch {
		case fields.Version > Version:
			return nil, false, fmt.Errorf("it has format version %d, and this release reads up to %d; "+
				"run the newer release of Sluice that wrote it", fields.Version, Version)
		case fields.Version > 0:
			head = fields.fileHead
		default:
			origins = append(origins, fields.saved)
		}
	}
	return origins, head.Version > 0 && head.Origins == len(origins), nil
}
