package guard

import (
	"cmp"
	"slices"
)

// maxDataGap is the most zeros that are stored to join two data segments.
const maxDataGap = 64

// joinData merges data segments that lie close together. Go's linker writes tens of thousands,
// and placing them one by one is most of the cost of a new instance.
//
// It does so only where the guest cannot tell: the memory is the module's own and so starts as zeros, no code names a
// segment, and the segments lie at constant addresses with no overlap.
func (m *module) joinData() {
	data := &m.sections[dataSection]
	if data.number < 2 || m.sections[memorySection].number == 0 || m.sections[dataCountSection].present {
		return
	}
	var segments []segment
	if data.each(func(r *reader) { segments = append(segments, r.activeSegment()) }) != nil {
		return
	}
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Compare(a.address, b.address) })

	var joined []segment
	for _, s := range segments {
		if len(joined) > 0 {
			last := &joined[len(joined)-1]
			if gap := s.address - last.address - len(last.content); gap < 0 {
				return
			} else if gap <= maxDataGap {
				last.content = append(append(last.content, make([]byte, gap)...), s.content...)
				continue
			}
		}
		joined = append(joined, segment{s.address, slices.Clip(s.content)}) // append must not write into the caller's module
	}
	*data = section{present: true, number: uint32(len(joined))}
	for _, s := range joined {
		data.items = appendBytes(append(appendConst(append(data.items, 0), s.address), opEnd), s.content)
	}
}

type segment struct {
	address int
	content []byte
}

// activeSegment reads a data segment, and fails unless it is at a constant address below 2 GiB.
func (r *reader) activeSegment() segment {
	const signBit = 0x40
	if r.byte() != 0 || r.byte() != opI32Const {
		r.fail(errDamaged)
	}
	address := r.u32()
	if address >= 1<<31 || r.data[r.pos-1]&signBit != 0 || r.byte() != opEnd {
		r.fail(errDamaged)
	}
	return segment{int(address), r.bytes()}
}
