// Package thrift speaks Flume's Thrift RPC, as a source and as a sink.
package thrift

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/thrift/lib/go/thrift"
)

// Field ids. Those from 100 are what two Sluice agents add; Flume skips fields that it does not know.
const (
	argEvents = 1 // or the one event of "append"

	eventHeaders = 1
	eventBody    = 2
	eventID      = 100
	eventNoBody  = 101

	resultStatus   = 0
	resultTooLarge = 100 // Sluice always sends it

	statusOK     = 0
	statusFailed = 1
)

var (
	errMalformed = errors.New("not Flume's Thrift RPC: a field is missing or of another type")
	// The library's calls take a context, but in memory none of them waits.
	inMemory = context.Background()
)

// dialect is the key that both ends must agree on.
type dialect struct {
	Protocol string `toml:"protocol" default:"compact" enum:"compact,binary"`
}

func (d dialect) over(buffer *bytes.Buffer) thrift.TProtocol {
	limits := &thrift.TConfiguration{MaxMessageSize: 1 << 30}
	if d.Protocol == "binary" {
		return thrift.NewTBinaryProtocolConf(&thrift.TMemoryBuffer{Buffer: buffer}, limits)
	}
	return thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: buffer}, limits)
}

// send writes a message whose one struct has the fields that fill writes, as a frame.
func (d dialect) send(to io.Writer, buffer *bytes.Buffer, name string, kind thrift.TMessageType, serial int32, fill func(writer)) error {
	buffer.Reset()
	buffer.Write(make([]byte, 4))
	w := writer{d.over(buffer)}
	_ = w.WriteMessageBegin(inMemory, name, kind, serial)
	w.record(func() { fill(w) })
	binary.BigEndian.PutUint32(buffer.Bytes(), uint32(buffer.Len()-4))
	_, err := to.Write(buffer.Bytes())
	return err
}

// writer drops the library's errors: writing to memory cannot fail.
type writer struct{ thrift.TProtocol }

func (w writer) record(fields func()) {
	_ = w.WriteStructBegin(inMemory, "")
	fields()
	_ = w.WriteFieldStop(inMemory)
	_ = w.WriteStructEnd(inMemory)
}

func (w writer) field(id int16, kind thrift.TType) writer {
	_ = w.WriteFieldBegin(inMemory, "", kind, id)
	return w
}

func (w writer) bytes(value []byte) { _ = w.WriteBinary(inMemory, value) }
func (w writer) flag(value bool)    { _ = w.WriteBool(inMemory, value) }

func frameSize(from io.Reader) (uint32, error) {
	var head [4]byte
	_, err := io.ReadFull(from, head[:])
	return binary.BigEndian.Uint32(head[:]), err
}

// field is one that a reader knows.
type field struct {
	id   int16
	kind thrift.TType
}

var errUnknown = errors.New("an unknown field")

// readRecord calls read for each field of a struct, and skips those for which that returns errUnknown.
func readRecord(p thrift.TProtocol, read func(field) error) error {
	_, err := p.ReadStructBegin(inMemory)
	for err == nil {
		var f field
		if _, f.kind, f.id, err = p.ReadFieldBegin(inMemory); err == nil && f.kind == thrift.STOP {
			return p.ReadStructEnd(inMemory)
		} else if err == nil {
			err = read(f)
		}
		if errors.Is(err, errUnknown) {
			err = p.Skip(inMemory, f.kind)
		}
	}
	return err
}
