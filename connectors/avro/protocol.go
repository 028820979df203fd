// Package avro speaks Flume's Avro RPC, as a source and as a sink.
package avro

import (
	"crypto/md5"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// protocol describes the two calls. Java parses it, and matches it to its own by name.
const protocol = `{"protocol":"AvroSourceProtocol","namespace":"org.apache.flume.source.avro","types":[` +
	`{"type":"enum","name":"Status","symbols":["OK","FAILED","UNKNOWN"]},` +
	`{"type":"record","name":"AvroFlumeEvent","fields":[` +
	`{"name":"headers","type":{"type":"map","values":"string"}},{"name":"body","type":"bytes"}]}],"messages":{` +
	`"append":{"request":[{"name":"event","type":"AvroFlumeEvent"}],"response":"Status"},` +
	`"appendBatch":{"request":[{"name":"events","type":{"type":"array","items":"AvroFlumeEvent"}}],"response":"Status"}}}`

var protocolHash = md5.Sum([]byte(protocol))

// Values of the handshake's enum "match", and of Status.
const (
	matchBoth    = 0
	matchClient  = 1
	statusOK     = 0
	statusFailed = 1
)

// What two Sluice agents add, in the metadata that Flume ignores.
const (
	metaSluice    = "sluice.v1"           // of a handshake's answer
	metaEvents    = "sluice.v1.events"    // of a call: for each event its id, then 1 if its body is missing or else 0
	metaTooLarge  = "sluice.v1.too_large" // of an answer
	eventMetaSize = 17
)

var errMalformed = errors.New("not Flume's Avro RPC: a value is out of range or cut short")

func appendBytes[T string | []byte](dst []byte, value T) []byte {
	dst = binary.AppendVarint(dst, int64(len(value)))
	return append(dst, value...)
}

// appendPresent starts a union with null, and says whether a value follows.
func appendPresent(dst []byte, present bool) []byte {
	if present {
		return binary.AppendVarint(dst, 1)
	}
	return binary.AppendVarint(dst, 0)
}

// appendMeta appends a map of one entry, or of none if key is empty.
func appendMeta(dst []byte, key string, value []byte) []byte {
	if key != "" {
		dst = binary.AppendVarint(dst, 1)
		dst = appendBytes(dst, key)
		dst = appendBytes(dst, value)
	}
	return append(dst, 0)
}

// decoder reads Avro's binary encoding. After its first failure it yields zeros.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) fail(err error) {
	d.rest = nil
	d.err = err
}

func (d *decoder) long() int64 {
	n, width := binary.Varint(d.rest)
	if width <= 0 {
		d.fail(errMalformed)
		return 0
	}
	d.rest = d.rest[width:]
	return n
}

func (d *decoder) fixed(n int64) (value []byte) {
	if n < 0 || n > int64(len(d.rest)) {
		d.fail(errMalformed)
		return nil
	}
	value = d.rest[:n]
	d.rest = d.rest[n:]
	return value
}

func (d *decoder) bytes() []byte { return d.fixed(d.long()) }

// present reads which side of a union with null follows.
func (d *decoder) present() bool { return d.long() != 0 }

// items calls item for each entry of an array or a map. That must read at least one byte, or fail.
func (d *decoder) items(item func()) {
	for n := d.long(); n != 0; n = d.long() {
		if n < 0 { // its opposite, and then the block's size
			n = -n
			d.long()
		}
		for ; n > 0 && d.err == nil; n-- {
			item()
		}
		if d.err != nil {
			return
		}
	}
}

// meta reads a map of metadata, and returns the value of one key, or nil.
func (d *decoder) meta(key string) (found []byte) {
	d.items(func() {
		name := d.bytes()
		value := d.bytes()
		if string(name) == key {
			found = value
		}
	})
	return found
}

// A frame is a serial number, a count of buffers, and each buffer behind its length.
const (
	frameHead  = 12 // with one buffer
	maxBuffers = 1 << 20
)

func startFrame(dst []byte) []byte { return append(dst[:0], make([]byte, frameHead)...) }

func writeFrame(to io.Writer, serial uint32, frame []byte) error {
	binary.BigEndian.PutUint32(frame, serial)
	binary.BigEndian.PutUint32(frame[4:], 1)
	binary.BigEndian.PutUint32(frame[8:], uint32(len(frame)-frameHead))
	_, err := to.Write(frame)
	return err
}

// readFrame leaves it to fill to read each buffer.
func readFrame(from io.Reader, fill func(io.Reader, uint32) error) (serial uint32, err error) {
	var head [8]byte
	if _, err := io.ReadFull(from, head[:]); err != nil {
		return 0, err
	}
	serial = binary.BigEndian.Uint32(head[:])
	buffers := binary.BigEndian.Uint32(head[4:])
	if buffers > maxBuffers {
		return 0, fmt.Errorf("not Flume's Avro RPC: a frame claims to have %d buffers", buffers)
	}
	for ; buffers > 0 && err == nil; buffers-- {
		if _, err = io.ReadFull(from, head[:4]); err == nil {
			err = fill(from, binary.BigEndian.Uint32(head[:]))
		}
	}
	return serial, err
}
