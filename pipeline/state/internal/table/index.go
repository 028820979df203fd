package table

import (
	"bytes"
	"hash/maphash"
)

const (
	addressBits = pageBits + offsetBits
	addressMask = 1<<addressBits - 1
	minSlots    = 16
)

// A slot holds the top bits of a key's hash, and the address of its record. An empty one is 0.
type slot uint64

func (s slot) address() address { return address(s & addressMask) }
func (s slot) tag() uint64      { return uint64(s) >> addressBits }

// index finds records by key. It is a hash table with linear probing. Unlike a map, it holds no pointers and no copy of
// a key: a million keys take 16 MiB, and cost the garbage collector nothing.
type index struct {
	slots []slot // a power of two of them
	used  int
	seed  maphash.Seed
}

func newIndex() index { return index{slots: make([]slot, minSlots), seed: maphash.MakeSeed()} }

// A probe is where a key is in the index, or else where it would go. It is valid until the index changes.
type probe struct {
	at    int
	tag   uint64
	found bool
}

func (x *index) find(p *pages, kind Kind, key []byte) (probe, Record) {
	hash := maphash.Bytes(x.seed, key) | 1<<63
	tag := hash >> addressBits
	mask := len(x.slots) - 1
	for at := int(tag) & mask; ; at = (at + 1) & mask {
		s := x.slots[at]
		if s == 0 {
			return probe{at: at, tag: tag}, Record{}
		}
		if s.tag() != tag {
			continue
		}
		if r, _ := readRecord(p.from(s.address())); r.Kind == kind && bytes.Equal(r.Key, key) {
			return probe{at: at, tag: tag, found: true}, r
		}
	}
}

func (x *index) set(p probe, a address) {
	x.slots[p.at] = slot(p.tag<<addressBits | uint64(a))
	if p.found {
		return
	}
	x.used++
	if x.used > len(x.slots)/4*3 {
		x.resize(2 * len(x.slots))
	}
}

// remove empties a slot, and moves up the later ones that could no longer be found.
func (x *index) remove(p probe) {
	mask := len(x.slots) - 1
	hole := p.at
	for at := (hole + 1) & mask; x.slots[at] != 0; at = (at + 1) & mask {
		home := int(x.slots[at].tag()) & mask
		if (at-home)&mask >= (at-hole)&mask {
			x.slots[hole] = x.slots[at]
			hole = at
		}
	}
	x.slots[hole] = 0
	x.used--
	if len(x.slots) > minSlots && x.used < len(x.slots)/16 {
		x.resize(len(x.slots) / 2)
	}
}

func (x *index) resize(size int) {
	old := x.slots
	x.slots = make([]slot, size)
	for _, s := range old {
		if s == 0 {
			continue
		}
		at := int(s.tag()) & (size - 1)
		for x.slots[at] != 0 {
			at = (at + 1) & (size - 1)
		}
		x.slots[at] = s
	}
}
