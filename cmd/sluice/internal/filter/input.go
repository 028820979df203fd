package filter

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/cli"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/format"
)

const maxLineBytes = 16 << 20

var batchSize = pipeline.Size{Events: 1000, Bytes: 1 << 20}

// inputFlags say how lines become events.
type inputFlags struct {
	headers []string
	json    bool
}

func addInputFlags(cmd *cobra.Command) *inputFlags {
	var f inputFlags
	cmd.Flags().StringArrayVarP(&f.headers, "header", "H", nil, "give every line a header, as `name=value`; may be repeated")
	cmd.Flags().BoolVar(&f.json, "from-json", false, `read each line as an event in JSON: {"headers":{...},"body":"..."}`)
	return &f
}

// input reads lines as the stdin source does: it takes LF or CRLF, and skips a byte order mark and empty lines.
type input struct {
	reader  *bufio.Reader
	headers map[string]any
	json    bool
	line    int
}

func (f *inputFlags) open(r io.Reader) (*input, error) {
	headers, err := cli.Pairs("--header", f.headers)
	if len(headers) > pipeline.MaxHeaders {
		err = cli.Usagef("an event can have at most %d headers", pipeline.MaxHeaders)
	}
	return &input{reader: bufio.NewReaderSize(r, maxLineBytes), headers: headers, json: f.json}, err
}

// chunk is a batch, and the line of each of its events. If err is set it is the last; io.EOF is the usual end.
type chunk struct {
	*pipeline.Batch
	lines []int
	err   error
}

// next waits for one line, and takes with it those that have arrived already.
func (in *input) next() chunk {
	c := chunk{Batch: pipeline.NewBatch()}
	for _, name := range slices.Sorted(maps.Keys(in.headers)) {
		c.Share(name, []byte(in.headers[name].(string)))
	}
	for c.err == nil && !c.Full(batchSize) && (c.Len() == 0 || in.hasLine()) {
		var line []byte
		if line, c.err = in.readLine(); len(line) == 0 || in.json && len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if !in.json {
			c.Add(line)
		} else if err := addJSON(c.Batch, line); err != nil {
			c.err = fmt.Errorf(`line %d is not an event like {"headers":{"name":"value"},"body":"text"}: %w`, in.line, err)
		}
		c.lines = append(c.lines, in.line)
	}
	return c
}

func (in *input) hasLine() bool {
	arrived, _ := in.reader.Peek(in.reader.Buffered())
	return bytes.IndexByte(arrived, '\n') >= 0
}

func (in *input) readLine() ([]byte, error) {
	line, err := in.reader.ReadSlice('\n')
	in.line++
	if errors.Is(err, bufio.ErrBufferFull) {
		return nil, fmt.Errorf("line %d reaches the limit of 16 MiB; put each event on a line of its own", in.line)
	}
	if in.line == 1 {
		line = format.TrimBOM(line)
	}
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")), err
}

// addJSON adds an event in the form of [cli.Event], or nothing. It passes over other fields, such as routes.
func addJSON(b *pipeline.Batch, line []byte) error {
	if !utf8.Valid(line) {
		return errors.New("it is not UTF-8; put such a body in body_base64")
	}
	var event struct {
		cli.Event
		Body json.RawMessage `json:"body"` // tells null from absent
	}
	err := json.Unmarshal(line, &event)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("it has an unexpected %s", wrong.Value)
	} else if err != nil {
		return err
	}

	body := event.BodyBase64
	if body == nil {
		var text *string
		if json.Unmarshal(event.Body, &text) != nil {
			return errors.New("it needs a body that is a string or null; to send the line as a body, leave out --from-json")
		}
		if text != nil {
			body = []byte(*text)
		}
	}
	headers := map[string]string{}
	maps.Copy(headers, event.Headers)
	for encoded, value := range event.HeadersBase64 {
		name, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			return fmt.Errorf("headers_base64: %w", err)
		}
		headers[string(name)] = string(value)
	}
	if len(headers) > pipeline.MaxHeaders {
		return fmt.Errorf("it has more than %d headers", pipeline.MaxHeaders)
	}
	added := b.Add(body)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		added.SetHeader(name, []byte(headers[name]))
	}
	return nil
}
