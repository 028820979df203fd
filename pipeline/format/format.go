// Package format turns events into bytes, and bytes into events. Each format is written once, here, and components
// look it up by name. A component keeps only the list of names that its format key allows.
//
// This package and those below it are exported so that connectors, filters and the runtime can share them. They are
// outside the compatibility promise: their Go names may change in any release. The bytes of a format do not.
//
// A format deals with one record. Where a record ends is up to its carrier, which may be a line, a request, an element
// of an array or a Kafka record. These are the formats, and the values of the format keys that choose them:
//
//	Name          A record is                        Chosen by
//	raw           the body                           file, hdfs: raw; http sink: blob; http source: blob, lines
//	text          the body and a line feed           console, file, hdfs, wasm: text; http sink: lines
//	headers_text  {a=1, b=2} body, on a line         file, hdfs: headers_text
//	json          {"headers":…,"body":…}, on a line  console, file, hdfs, wasm, http sink: json
//	flume_json    an element of Flume's JSON array   http source: json
//	json_value    a body that is one JSON value      http source: ndjson
//	document      the body as a JSON object          elasticsearch: json
//	logstash      Flume's Logstash document          elasticsearch: logstash
//	dynamic       Flume's dynamic document           elasticsearch: dynamic
//
// To add a format, write one file with its [Encoder] or [Decoder], and add a line to a table below. The last
// three are made by [NewDocumentEncoder].
//
// This package links no library. What needs one, or serves as a building block, is a package of its own:
//
//   - fileformat lays out whole files. It adds compression, and the formats avro, sequence and sequence_text.
//   - flumeevent is Flume's Avro event, for Avro's files and RPC, and for Kafka's format flume_avro.
//   - jsonscan is the JSON scanner and escaper.
package format

import (
	"fmt"

	"github.com/sluice-stream/sluice/pipeline"
)

// An Encoder writes events as records. It may keep buffers, so it belongs to one goroutine at a time.
type Encoder interface {
	// AppendRecord adds e's record to dst. An error is the event's fault, and the bytes that come with it are of no use.
	AppendRecord(dst []byte, e pipeline.Event) ([]byte, error)
}

// A Decoder reads records as events. It may keep buffers, so it belongs to one goroutine at a time.
type Decoder interface {
	// DecodeRecord gives e the body and headers that record holds. The record may be e's own body, and no reference to
	// it is kept. An error is the record's fault, and e may then hold a part of it.
	DecodeRecord(e pipeline.Event, record []byte) error
}

// Options holds the settings of all formats. Each format ignores those of the others.
type Options struct {
	// Headers names the headers that "document" adds to the body. Members with their names are renamed.
	Headers []string
	// TextField is the field in which "document" puts a body that is not a JSON object.
	TextField string
	// AddTimestamp makes "document", "logstash" and "dynamic" give every record a [TimestampField] that is a date.
	AddTimestamp bool
	// Partial says that the record will be merged into a document, whose time must stay unless the event has a
	// [TimestampField] of its own.
	Partial bool
}

var encoders = map[string]func(Options) Encoder{
	"raw":          func(Options) Encoder { return raw{} },
	"text":         func(Options) Encoder { return text{} },
	"headers_text": func(Options) Encoder { return new(headersText) },
	"json":         func(Options) Encoder { return jsonLine{} },
}

var decoders = map[string]func(Options) Decoder{
	"raw":        func(Options) Decoder { return raw{} },
	"json_value": func(Options) Decoder { return jsonValue{} },
	"flume_json": newFlumeJSON,
}

// NewEncoder returns a new encoder for the format of this name.
func NewEncoder(name string, options Options) (Encoder, error) {
	newEncoder, ok := encoders[name]
	if !ok {
		return nil, fmt.Errorf("unknown format %q", name)
	}
	return newEncoder(options), nil
}

// NewDecoder returns a new decoder for the format of this name.
func NewDecoder(name string, options Options) (Decoder, error) {
	newDecoder, ok := decoders[name]
	if !ok {
		return nil, fmt.Errorf("unknown format %q", name)
	}
	return newDecoder(options), nil
}
