package pattern

import (
	"sync"
	"sync/atomic"
)

// dfa rules out, with one table lookup for each byte, text in which a program cannot match. It errs on one side only:
// it overlooks lookaround, atomic groups and large counts, so it may suspect a match that is not there.
//
// Its states are made as texts reach them (dfa_states.go), and are shared by all goroutines.
// Once it has all the states that it may have, a text that needs another is suspected.
type dfa struct {
	columns [256]uint8 // bytes that the program cannot tell apart share a column
	width   int        // of a row: the columns, and then one for the end of the text
	// table has a row for each state. A cell holds the offset of the next state's row, or one of the values below.
	table []atomic.Uint32

	mu     sync.Mutex
	states dfaStates
}

const (
	cellUnknown   = iota // not worked out yet
	cellIdle             // nothing that started so far can match
	cellSuspected        // a match may end here
	firstRow
)

const maxDFAStates = 4096

// newDFA makes the automaton of a fast program. If stopsWhenIdle, scan returns as soon as no match is under way.
func newDFA(p *program, stopsWhenIdle bool) *dfa {
	d := new(dfa)
	d.states = newDFAStates(p, stopsWhenIdle)
	d.columns, d.width = byteColumns(p)
	d.width++
	d.table = make([]atomic.Uint32, firstRow+d.width*min(maxDFAStates, 64+16*len(p.insts)))
	return d
}

// scan reports whether a match may start from start on. If not, none starts before end, which is past start.
func (d *dfa) scan(text []byte, start int) (suspected bool, end int) {
	row := firstRow + d.width*int(contextAt(text, start))
	table := d.table
	for pos := start; pos < len(text); pos++ {
		cell := row + int(d.columns[text[pos]])
		row = int(table[cell].Load())
		if row >= firstRow {
			continue
		}
		if row == cellUnknown {
			row = d.fill(cell, int(text[pos]))
		}
		if row < firstRow {
			return row == cellSuspected, pos + 1
		}
	}
	cell := row + d.width - 1
	row = int(table[cell].Load())
	if row == cellUnknown {
		row = d.fill(cell, endOfText)
	}
	return row == cellSuspected, len(text) + 1
}

// fill works out a cell, given one of the bytes of its column.
func (d *dfa) fill(cell, b int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	room := (len(d.table) - firstRow) / d.width
	state, verdict := d.states.after((cell-firstRow)/d.width, b, room)
	if verdict == cellUnknown {
		verdict = firstRow + d.width*state
	}
	d.table[cell].Store(uint32(verdict))
	return verdict
}

// byteColumns sorts the bytes into as few columns as keep apart those that the program treats differently.
func byteColumns(p *program) (columns [256]uint8, count int) {
	sets := map[byteSet]bool{nonASCIIBytes: true, bytesOf('\n'): true, wordBytes: true}
	for _, in := range p.insts {
		if in.class != nil {
			sets[in.class.bytes] = true
		}
		for _, b := range []byte(in.literal) {
			sets[bytesOf(int(b))] = true
		}
	}
	for set := range sets {
		var renumbered [256][2]int // by old column, and by whether set has the byte; 0 until it is seen
		count = 0
		for b, column := range columns {
			number := &renumbered[column][0]
			if set.has(b) {
				number = &renumbered[column][1]
			}
			if *number == 0 {
				count++
				*number = count
			}
			columns[b] = uint8(*number - 1)
		}
	}
	return columns, count
}
