package sluice

import (
	"errors"
	"math"
	"unsafe"
)

const missingBody = math.MaxUint32

// The ABI's input tables.
type (
	span     struct{ ptr, size uint32 }
	pair     struct{ name, value span }
	rawEvent struct{ body, headers span }
)

// input is the buffer that the host writes into. Addresses are read as offsets into it, so a native test can be the
// host.
type input struct {
	buffer []byte
	base   uint32
}

func (in *input) reserve(size uint32) uint32 {
	if int(size) > len(in.buffer) {
		words := make([]uint64, size/8+size/32+1) // words, for their alignment
		in.buffer = unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 8*len(words))
		in.base = address(in.buffer)
	}
	return in.base
}

// bytes is never nil, and leaves append no room to write over the input.
func (in *input) bytes(s span) []byte {
	if s.size == 0 {
		return []byte{}
	}
	return in.buffer[s.ptr-in.base:][:s.size:s.size]
}

func (in *input) pairs(s span) []pair { return table[pair](in, s) }

func table[T pair | rawEvent](in *input, s span) []T {
	if s.size == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&in.buffer[s.ptr-in.base])), s.size)
}

// guest is everything that one instance keeps between calls.
type guest struct {
	filter Filter
	input  input
	reply  reply
	event  Event
}

var instance guest

func (g *guest) init(params span) {
	g.reply.reset()
	if err := g.setUp(params); err != nil {
		g.reply.fail(err)
	}
}

func (g *guest) setUp(params span) error {
	if g.filter.Process == nil {
		return errors.New("the module has no Process function: call sluice.Register from init, not from main")
	}
	if g.filter.Setup == nil {
		return nil
	}
	setup := Setup{reply: &g.reply, params: map[string]string{}}
	for _, param := range g.input.pairs(params) {
		setup.params[string(g.input.bytes(param.name))] = string(g.input.bytes(param.value))
	}
	if err := g.filter.Setup(&setup); err != nil {
		return err
	}
	if g.reply.tickMillis != 0 && g.filter.Tick == nil {
		return errors.New("the filter calls TickEvery but registers no Tick function")
	}
	return nil
}

func (g *guest) process(batch span) {
	g.reply.reset()
	e := &g.event
	e.reply = &g.reply
	e.input = &g.input
	events := table[rawEvent](&g.input, batch)
	for i := range events {
		g.reply.cursor = uint32(i)
		e.raw = &events[i]
		if err := g.filter.Process(e); err != nil {
			g.reply.fail(err)
		}
		if e.edited {
			e.edited = false
			e.bodyEdited = false
			e.headerEdits = e.headerEdits[:0]
		}
	}
}

func (g *guest) tick(last bool) {
	g.reply.reset()
	g.filter.Tick(&Tick{reply: &g.reply, last: last})
}
