package cli

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/pipeline/admin"
)

// Event is an event as the commands print it in JSON. Bytes that are not UTF-8 go into the fields that end in
// _base64, as they do in the sinks' json format; a missing body is null.
type Event struct {
	ID            string            `json:"id,omitempty"`
	Headers       map[string]string `json:"headers,omitempty"`
	HeadersBase64 map[string][]byte `json:"headers_base64,omitempty"`
	Body          *string           `json:"body"`
	BodyBase64    []byte            `json:"body_base64,omitempty"`
	Routes        []string          `json:"routes,omitempty"`
}

// EventOf prepares an event for printing.
func EventOf(from admin.Snapshot) Event {
	e := Event{
		ID: from.ID.String(), Routes: slices.Concat(from.Routes, from.OptionalRoutes),
		Headers: map[string]string{}, HeadersBase64: map[string][]byte{},
	}
	if !utf8.Valid(from.Body) {
		e.BodyBase64 = from.Body
	} else if from.Body != nil {
		e.Body = new(string(from.Body))
	}
	for _, header := range from.Headers {
		name := header[0]
		value := header[1]
		if utf8.Valid(name) && utf8.Valid(value) {
			e.Headers[string(name)] = string(value)
		} else {
			e.HeadersBase64[base64.StdEncoding.EncodeToString(name)] = value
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

// EventLine returns an event as one printable line: its headers, its body and its routes.
func EventLine(e admin.Snapshot) string {
	line := string(e.Body)
	if e.Body == nil {
		line = "(no body)"
	}
	var headers []string
	for _, header := range e.Headers {
		headers = append(headers, string(header[0])+"="+string(header[1]))
	}
	if headers != nil {
		line = "[" + strings.Join(headers, " ") + "] " + line
	}
	if routes := slices.Concat(e.Routes, e.OptionalRoutes); len(routes) > 0 {
		line += " → " + strings.Join(routes, ", ")
	}
	return Printable(line)
}

// OutcomeLines returns a printable line for each thing that came of an event.
func OutcomeLines(e admin.Effect) (lines []string) {
	switch {
	case e.Held:
		lines = append(lines, "(held)")
	case e.Failed:
		cause, _, _ := strings.Cut(e.Reason, "\n")
		lines = append(lines, "(failed: "+Printable(cause)+")")
	case e.Dropped:
		lines = append(lines, "(dropped)")
	}
	for _, out := range e.Out {
		lines = append(lines, EventLine(out))
	}
	return lines
}
