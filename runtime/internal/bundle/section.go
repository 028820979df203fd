package bundle

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
)

// A bundle can travel in a module, as a custom section after those of its interpreter. docs/formats.md describes it.
const (
	sectionName    = "\x0dsluice.script" // with its length
	sectionVersion = 1
	customSection  = 0
	headerBytes    = 8
)

type section struct {
	Version int `json:"version"`
	Bundle
}

// Pack returns a module that holds an interpreter and the bundle.
func (b Bundle) Pack(interpreter []byte) ([]byte, error) {
	content, err := json.Marshal(section{sectionVersion, b})
	size := binary.AppendUvarint(nil, uint64(len(sectionName)+len(content)))
	return slices.Concat(interpreter, []byte{customSection}, size, []byte(sectionName), content), err
}

// Unpack takes apart what [Bundle.Pack] has made. For any other module, the interpreter is nil.
func Unpack(wasm []byte) (interpreter []byte, _ Bundle, _ error) {
	for start := headerBytes; start+1 < len(wasm); {
		size, sizeBytes := binary.Uvarint(wasm[start+1:])
		if sizeBytes <= 0 || size > uint64(len(wasm)-start-1-sizeBytes) {
			break
		}
		body := wasm[start+1+sizeBytes:][:size]
		if content, named := bytes.CutPrefix(body, []byte(sectionName)); named && wasm[start] == customSection {
			b, err := decodeSection(content)
			return wasm[:start], b, err
		}
		start += 1 + sizeBytes + len(body)
	}
	return nil, Bundle{}, nil
}

func decodeSection(content []byte) (Bundle, error) {
	var s section
	if err := json.Unmarshal(content, &s); err != nil {
		return Bundle{}, fmt.Errorf(`the module's script is damaged (%w); build it again with "sluice filter build"`, err)
	}
	if s.Version != sectionVersion {
		return Bundle{}, fmt.Errorf("the module's script has version %d, and this Sluice reads version %d; "+
			"build it again with this Sluice", s.Version, sectionVersion)
	}
	return s.Bundle, nil
}
