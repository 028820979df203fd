//go:build !wasip1

package sluice

import (
	"encoding/binary"
	"os"
	"strings"
	"unsafe"

	"github.com/sluice-stream/sluice/filters/sdk/go/internal/native"
)

// Outside Wasm, log lines go to stderr, and the package sluicetest is the host.

func init() {
	native.NewGuest = func() native.Guest { return nativeGuest{&guest{filter: instance.filter}} }
}

type nativeGuest struct{ *guest }

func (g nativeGuest) Init(params map[string]string) (keepsState, hasTimers bool) {
	g.init(g.input.write(nil, params).headers)
	return g.reply.flags&flagState != 0, g.reply.flags&flagTimers != 0
}

func (g nativeGuest) Process(body []byte, headers map[string]string) {
	g.input.write(body, headers)
	g.process(span{g.input.base, 1})
}

func (g nativeGuest) ProcessTimers() { g.process(span{}) }

func (g nativeGuest) Tick(last bool) { g.tick(last) }

func (g nativeGuest) Reply() []byte { return g.reply.buffer[:g.reply.replyLen] }

// write fills the buffer as the host would: with one event, then the table of its headers, then all their bytes.
func (in *input) write(body []byte, headers map[string]string) rawEvent {
	const entrySize = 16
	used := entrySize * (1 + len(headers))
	size := used + len(body)
	for name, value := range headers {
		size += len(name) + len(value)
	}
	base := in.reserve(uint32(size))
	store := func(text string) span {
		start := base + uint32(used)
		used += copy(in.buffer[used:], text)
		return span{start, uint32(len(text))}
	}
	event := rawEvent{body: store(string(body)), headers: span{base + entrySize, uint32(len(headers))}}
	if body == nil {
		event.body.size = missingBody
	}
	table[rawEvent](in, span{base, 1})[0] = event
	pairs := in.pairs(event.headers)[:0]
	for name, value := range headers {
		pairs = append(pairs, pair{store(name), store(value)})
	}
	return event
}

// give answers as an import that reads does.
func give(value []byte, into *byte, room uint32) int32 {
	if value == nil {
		return -1
	}
	copy(unsafe.Slice(into, room), value)
	return int32(len(value))
}

func hostLog(_ uint32, line string) { _, _ = os.Stderr.WriteString(line + "\n") }

func hostReadFile(name string, into *byte, room uint32) int64 {
	if native.Current == nil {
		return -1
	}
	return int64(give(native.Current.File(name), into, room))
}

func hostField(path string, into *byte, room uint32) int32 {
	return give(native.Current.Field(path), into, room)
}

func hostBody(into *byte, room uint32) int32 { return give(native.Current.Body(), into, room) }

func hostIsJSON() bool { return native.Current.IsJSON() }

func hostNext() int32 { return native.Current.Next() }

func hostTimerKey(into *byte, room uint32) int32 { return give(native.Current.TimerKey(), into, room) }

func hostGet(key string, into *byte, room uint32) int32 {
	return give(native.Current.State().Get(key), into, room)
}

// The strings that the host keeps are cloned, since they are only lent.

func hostPut(key, value string, ttl int64) {
	native.Current.State().Put(strings.Clone(key), strings.Clone(value), ttl)
}

func hostAdd(key string, n, ttl int64) int64 {
	return native.Current.State().Add(strings.Clone(key), n, ttl)
}

func hostSetTimer(key string, at int64, clock bool) {
	native.Current.State().SetTimer(strings.Clone(key), at, clock)
}

func hostCancelTimer(key string, clock bool) { native.Current.State().CancelTimer(key, clock) }

func hostDelete(key string) { native.Current.State().Delete(key) }

func hostTime() int64 { return native.Current.State().Time() }

func hostWatermark() int64 { return native.Current.State().Watermark() }

func hostScan(prefix string, after *byte, afterSize int32, into *byte, room uint32) int32 {
	from := ""
	if afterSize >= 0 {
		from = unsafe.String(after, afterSize) + "\x00"
	}
	key, value, found := native.Current.State().Scan(prefix, from)
	if !found {
		return -1
	}
	entry := binary.LittleEndian.AppendUint32(nil, uint32(len(key)))
	return give(append(entry, key+value...), into, room)
}
