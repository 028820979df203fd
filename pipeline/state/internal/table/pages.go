package table

import (
	"iter"
	"slices"
)

const (
	offsetBits = 16
	pageBits   = 18
	pageMask   = 1<<pageBits - 1
)

// PageBytes is the size of a page, by which [Table.Sweep] measures its work.
const PageBytes = 1 << offsetBits

// An address is a page's number and an offset in it. Numbers wrap around, long after their pages are gone.
type address uint64

// A page holds whole records. One that is larger than PageBytes has a page to itself.
type page struct {
	data []byte
	// change is the number of the change that holds its first record.
	change uint64
	// live counts its records that are in the index.
	live int
	// firstExpiry is no later than the expiry of any of those.
	firstExpiry int64
}

// pages is a queue of records: they are appended at the end, and leave a page at a time from the front.
type pages struct {
	all   []page
	first uint64 // the number of all[0]
	bytes int64
}

// A place is a point between two records. It stays valid as pages come and go.
type place struct {
	page   uint64
	offset int
}

func (p *pages) pageOf(a address) *page { return &p.all[(uint64(a)>>offsetBits-p.first)&pageMask] }

// from returns the bytes of the record at an address, and of those after it in its page.
func (p *pages) from(a address) []byte { return p.pageOf(a).data[a&(PageBytes-1):] }

func (p *pages) addressOf(index, offset int) address {
	return address((p.first+uint64(index))&pageMask<<offsetBits) + address(offset)
}

func (p *pages) end() place {
	if len(p.all) == 0 {
		return place{page: p.first}
	}
	last := len(p.all) - 1
	return place{p.first + uint64(last), len(p.all[last].data)}
}

// append adds a record, which belongs to the change with this number.
func (p *pages) append(r Record, flags byte, change uint64) address {
	room := maxHeaderBytes + len(r.Key) + len(r.Value)
	if len(p.all) == 0 {
		p.all = append(p.all, page{change: change, firstExpiry: Never}) // it grows as needed, since many tables stay small
	} else if p.end().offset+room > PageBytes {
		p.all = append(p.all, page{data: make([]byte, 0, max(room, PageBytes)), change: change, firstExpiry: Never})
	}
	index := len(p.all) - 1
	last := &p.all[index]
	offset := len(last.data)
	last.data = appendRecord(last.data, r, flags)
	p.bytes += int64(len(last.data) - offset)
	return p.addressOf(index, offset)
}

// truncate removes the records after a place.
func (p *pages) truncate(at place) {
	index := int(at.page - p.first)
	if index >= len(p.all) {
		return
	}
	for _, removed := range p.all[index:] {
		p.bytes -= int64(len(removed.data))
	}
	p.all = slices.Delete(p.all, index+1, len(p.all))
	p.all[index].data = p.all[index].data[:at.offset]
	p.bytes += int64(at.offset)
}

func (p *pages) dropFirst() {
	p.bytes -= int64(len(p.all[0].data))
	p.all[0] = page{}
	p.all = p.all[1:]
	p.first++
}

// records yields the address and bytes of each record in a page that is not dead, from an offset on.
func (p *pages) records(index, offset int) iter.Seq2[address, []byte] {
	return func(yield func(address, []byte) bool) {
		data := p.all[index].data
		for offset < len(data) {
			_, size := readRecord(data[offset:])
			if data[offset]&deadFlag == 0 && !yield(p.addressOf(index, offset), data[offset:offset+size]) {
				return
			}
			offset += size
		}
	}
}
