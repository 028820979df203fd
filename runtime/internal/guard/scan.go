package guard

import "fmt"

// A function is a body, with the places in it that must burn fuel.
type function struct {
	localGroups uint32 // how many declarations of locals there are
	locals      []byte // those declarations
	freeLocal   uint32 // the first index that no parameter or local has
	code        []byte
	sites       []site // in order of offset
	hasBulk     bool
}

// A site is an offset in the code at which to burn fuel.
type site struct {
	offset int
	// cost is the size of the code that can run before the next site, or
	// byLength before an instruction that takes its length from the stack.
	cost int
}

const byLength = -1

// smallWork is the most bytes of code to run, or of memory to move, for free.
const smallWork = 1024

// scan finds a function's sites: each loop head, each bulk instruction, and the
// entry, unless the function is small and calls nothing.
func scan(body []byte, params uint32) (function, error) {
	r := &reader{data: body}
	f := function{sites: []site{{}}}
	f.readLocals(r, params)
	f.code = r.rest()
	r.data = f.code
	r.pos = 0

	var (
		current   int   // the site that pays for the code being read
		enclosing []int // the same, for what follows each open block
		calls     bool
		smallTop  bool // the top of the stack is a small constant
	)
	for r.more() {
		start := r.pos
		op := readInstruction(r)
		f.sites[current].cost += r.pos - start
		switch op {
		case opBlock, opIf:
			enclosing = append(enclosing, current)
		case opLoop:
			enclosing = append(enclosing, current)
			current = len(f.sites)
			f.sites = append(f.sites, site{offset: r.pos})
		case opEnd:
			if last := len(enclosing) - 1; last >= 0 {
				current = enclosing[last]
				enclosing = enclosing[:last]
			}
		case opCall, opCallIndirect, opReturnCall, opReturnCallIndirect:
			calls = true
		case opMemoryInit, opMemoryCopy, opMemoryFill, opTableInit, opTableCopy, opTableGrow, opTableFill:
			if !smallTop {
				f.sites = append(f.sites, site{offset: start, cost: byLength})
				f.hasBulk = true
			}
		}
		smallTop = op == opI32Const && isSmall(f.code[start+1:r.pos])
	}
	if !calls && f.sites[0].cost <= smallWork {
		f.sites = f.sites[1:]
	}
	return f, r.err
}

func (f *function) readLocals(r *reader, params uint32) {
	f.localGroups = uint32(r.count())
	start := r.pos
	total := uint64(params)
	for range f.localGroups {
		total += uint64(r.u32())
		r.byte() // type
	}
	if total > maxLocals {
		r.fail(fmt.Errorf("a function has %d locals; the limit is %d, so build with optimisation", total, maxLocals))
	}
	f.locals = r.data[start:r.pos]
	f.freeLocal = uint32(total)
}

// isSmall reports whether a signed LEB128 number lies between 0 and smallWork.
func isSmall(number []byte) bool {
	switch len(number) {
	case 1:
		return number[0] < 0x40
	case 2:
		return number[1] < smallWork>>7
	}
	return false
}
