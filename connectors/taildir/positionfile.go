package taildir

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/sluice-stream/sluice/pipeline/format"
)

const maxPositionFile = 64 << 20

// position is an entry of Flume's position file, which is a JSON array of them.
type position struct {
	Inode int64  `json:"inode"` // signed, as in Java
	Pos   int64  `json:"pos"`
	File  string `json:"file"`
}

// positionFile is what a handover_file holds.
type positionFile struct {
	positions []position
	// whole is false if it is empty or cut short. Flume rewrites it in place, so a crash can leave it so.
	whole   bool
	written int64 // in Unix nanoseconds
}

// readPositionFile returns nil if there is no file, or no path.
func readPositionFile(path string) (*positionFile, error) {
	p, err := loadPositions(path)
	if err != nil && !isNotExist(err) {
		return nil, fmt.Errorf("handover_file %q: %w; name Flume's positionFile, or remove the file to start without its positions", path, err)
	}
	return p, nil
}

func loadPositions(path string) (*positionFile, error) {
	handle, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	st, err := statOpen(handle)
	switch {
	case err != nil:
		return nil, err
	case !st.regular:
		return nil, errors.New("it is not a regular file")
	case st.size > maxPositionFile:
		return nil, fmt.Errorf("it is larger than %d MiB", maxPositionFile>>20)
	}
	data, err := readAt(handle, make([]byte, st.size), 0)
	if err != nil {
		return nil, err
	}
	positions, err := parsePositions(data)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("it is not a position file: %w", err)
	}
	return &positionFile{positions, err == nil, st.modified}, nil
}

// parsePositions returns the whole entries and [io.ErrUnexpectedEOF] if data is cut short.
func parsePositions(data []byte) (positions []position, err error) {
	data = bytes.TrimRight(format.TrimBOM(data), "\x00") // a power loss can leave zeros
	decoder := json.NewDecoder(bytes.NewReader(data))
	token, err := decoder.Token()
	if start := bytes.TrimSpace(data); len(start) > 0 && token != json.Delim('[') {
		return nil, errors.New(`it does not start with "["`)
	}
	for err == nil && decoder.More() {
		p := position{Pos: -1}
		if err = decoder.Decode(&p); err != nil {
			break
		}
		if p.Inode == 0 || p.Pos < 0 || p.File == "" {
			return nil, fmt.Errorf(`entry %d needs an "inode", a "pos" of 0 or more, and a "file"`, len(positions)+1)
		}
		positions = append(positions, p)
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	} else if err == nil && len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		err = errors.New(`more follows the "]"`)
	}
	return positions, err
}

func encodePositions(positions []position) []byte {
	data, _ := json.Marshal(append([]position{}, positions...)) // no field can fail
	return data
}
