package lines

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/transform"

	"github.com/sluice-stream/sluice/pipeline/format"
)

// Encoding is the declared character set of a stream. The zero value passes bytes on as they are.
type Encoding struct {
	name    string
	charset encoding.Encoding
	// How the character set writes these characters. Each is nil if it has no such character.
	lf, cr, mark, replacement []byte
}

const (
	// replacementChar is what a decoder writes for bytes that are not valid. It does not fail on them.
	replacementChar = "\uFFFD"
	// swappedMark is what the byte order mark of the other byte order decodes to.
	swappedMark = "\uFFFE"
)

var undeclared = Encoding{lf: []byte("\n"), cr: []byte("\r"), mark: []byte(format.BOM)}

// UnmarshalText accepts the names and aliases that IANA lists, in any letter case.
func (e *Encoding) UnmarshalText(text []byte) error {
	name := strings.ToLower(string(text))
	charset, err := ianaindex.IANA.Encoding(strings.Replace(name, "latin-", "latin", 1))
	if err != nil || charset == nil {
		return fmt.Errorf(`%q is not a supported encoding; use a name like "UTF-8", "UTF-16LE", "GBK", `+
			`"Shift_JIS", "Latin-1" or "windows-1252"`, text)
	}
	encode := func(s string) []byte {
		encoded, _ := charset.NewEncoder().Bytes([]byte(s)) // nil if the character set lacks it
		return encoded
	}
	*e = Encoding{
		name: string(text), charset: charset,
		lf: encode("\n"), cr: encode("\r"), mark: encode(format.BOM), replacement: encode(replacementChar),
	}
	if len(e.lf) > 2 { // the encoder has put a byte order mark first
		return fmt.Errorf(`%q leaves the byte order open; write "UTF-16LE", which Windows uses, or "UTF-16BE"`, text)
	}
	return nil
}

func (e Encoding) orBytes() Encoding {
	if e.charset == nil {
		return undeclared
	}
	return e
}

// Align rounds an offset down to the start of a code unit.
func (e Encoding) Align(offset int64) int64 { return offset - offset%int64(len(e.orBytes().lf)) }

// LastLineEnd returns how many bytes of data are whole lines. The data must start at an aligned offset.
func (e Encoding) LastLineEnd(data []byte) int {
	lf := e.orBytes().lf
	end := len(data) - len(data)%len(lf)
	for end > 0 && !bytes.HasSuffix(data[:end], lf) {
		end -= len(lf)
	}
	return end
}

// MayEndLine reports whether data has the bytes of an LF or a CR.
func (e Encoding) MayEndLine(data []byte) bool {
	e = e.orBytes()
	return bytes.Contains(data, e.lf) || bytes.Contains(data, e.cr)
}

// decoder decodes the lines of one stream.
type decoder struct {
	Encoding
	transformer transform.Transformer // nil if no encoding is declared
	text        []byte
}

func (e Encoding) newDecoder() decoder {
	if e.charset == nil {
		return decoder{Encoding: undeclared}
	}
	return decoder{Encoding: e, transformer: e.charset.NewDecoder()}
}

// decode returns a line as UTF-8, which is valid until the next call.
func (d *decoder) decode(raw []byte) (text []byte, valid bool) {
	text, _, err := transform.Append(d.transformer, emptied(d.text), raw)
	d.text = emptied(text)
	if err != nil || bytes.HasPrefix(text, []byte(swappedMark)) {
		return text, false
	}
	// The line is valid if it spells out each U+FFFD itself.
	replaced := bytes.Count(text, []byte(replacementChar))
	return text, replaced == 0 || d.replacement != nil && replaced == bytes.Count(raw, d.replacement)
}
