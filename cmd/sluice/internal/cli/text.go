package cli

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline"
)

// Printable returns text on one line, with all that a terminal would act on written as an escape.
func Printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if strconv.IsPrint(r) && (r != utf8.RuneError || size > 1) {
			out.WriteString(text[:size])
		} else {
			out.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return out.String()
}

// PrintableLines is like [Printable], but keeps line breaks and tabs.
func PrintableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j, cell := range cells {
			cells[j] = Printable(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

// Clip returns [Printable] text of at most width characters.
func Clip(text string, width int) string {
	if runes := []rune(Printable(text[:min(len(text), 4*width+4)])); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return Printable(text)
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./:=@+-]+$`)

// ShellWord quotes text, if it needs that, for a command that the user may paste.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(Printable(text), "'", `'\''`) + "'"
}

// Event is an event as the commands print it in JSON. Bytes that are not UTF-8 go into the fields that end in
// _base64, as they do in the sinks' json format; a missing body is null.
type Event struct {
	ID            string            `json:"id,omitempty"`
	Headers       map[string]string `json:"headers,omitempty"`
	HeadersBase64 map[string][]byte `json:"headers_base64,omitempty"`
	Body          *string           `json:"body"`
	BodyBase64    []byte            `json:"body_base64,omitempty"`
}

// EventOf copies an event for printing.
func EventOf(from pipeline.Event) Event {
	e := Event{ID: from.ID().String(), Headers: map[string]string{}, HeadersBase64: map[string][]byte{}}
	if body := from.Body(); !utf8.Valid(body) {
		e.BodyBase64 = []byte(string(body))
	} else if body != nil {
		e.Body = new(string(body))
	}
	for name, value := range from.Headers() {
		if utf8.Valid(name) && utf8.Valid(value) {
			e.Headers[string(name)] = string(value)
		} else {
			e.HeadersBase64[base64.StdEncoding.EncodeToString(name)] = []byte(string(value))
		}
	}
	return e
}

// JSONLines returns an encoder that writes one value to a line, and leaves <, > and & readable.
func JSONLines(out io.Writer) *json.Encoder {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder
}
