package pattern

import (
	"sync"
	"sync/atomic"
)

// dfa rules out, with one table lookup for each byte, the programs of a list that cannot match a text. It errs on one
// side only: it overlooks lookaround, atomic groups and large counts, so it may suspect a match that is not there.
//
// Its states are made as texts reach them (dfa_states.go), and are shared by all goroutines. Once it has all the
// states that it may have, it suspects the first program of matching any text that needs another.
type dfa struct {
	columns [256]uint8 // bytes that the programs cannot tell apart share a column
	width   int        // of a row: the columns, and then one for the end of the text
	// table has a row for each state. A cell is unknownCell, or a verdict, or the offset of the next state's row.
	// A verdict is the index of the first suspect plus 1, and so is less than firstRow.
	table    []atomic.Uint32
	firstRow int

	mu     sync.Mutex
	states *dfaStates
}

const unknownCell = 0

// An automaton may have this many states for each instruction, up to maxDFAStates.
const (
	dfaStatesPerInst = 64
	maxDFAStates     = 8192
)

// newDFA makes the automaton of fast programs. If stopsWhenIdle, scan returns as soon as no match is under way.
func newDFA(programs []*program, stopsWhenIdle bool) *dfa {
	room := 0
	for _, p := range programs {
		room = min(room+dfaStatesPerInst*len(p.insts), maxDFAStates)
	}
	columns, count := byteColumns(programs)
	d := &dfa{columns: columns, width: count + 1, firstRow: len(programs) + 2}
	d.table = make([]atomic.Uint32, d.firstRow+room*d.width)
	d.states = newDFAStates(programs, room, stopsWhenIdle)
	return d
}

// scan returns the index of the first program that may match from start on. If that is the number of programs,
// then no match starts before end, which is past start.
func (d *dfa) scan(text []byte, start int) (suspect, end int) {
	table := d.table
	firstRow := d.firstRow
	row := firstRow + d.width*int(contextAt(text, start))
	for i, b := range text[start:] {
		cell := row + int(d.columns[b])
		row = int(table[cell].Load())
		if row >= firstRow {
			continue
		}
		row = d.cell(cell, int(b))
		if row < firstRow {
			return row - 1, start + i + 1
		}
	}
	return d.cell(row+d.width-1, endOfText) - 1, len(text) + 1
}

// cell returns a cell, and works it out if it is unknown. The byte b is one of its column.
func (d *dfa) cell(index, b int) int {
	value := int(d.table[index].Load())
	if value != unknownCell {
		return value
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	state, suspect := d.states.after((index-d.firstRow)/d.width, b)
	value = suspect + 1
	if state >= 0 {
		value = d.firstRow + d.width*state
	}
	d.table[index].Store(uint32(value))
	return value
}

// byteColumns sorts the bytes into as few columns as keep apart those that the program treats differently.
func byteColumns(programs []*program) (columns [256]uint8, count int) {
	sets := map[byteSet]bool{nonASCIIBytes: true, bytesOf('\n'): true, wordBytes: true}
	for _, p := range programs {
		for _, in := range p.insts {
			if in.class != nil {
				sets[in.class.bytes] = true
			}
			for _, b := range []byte(in.literal) {
				sets[bytesOf(int(b))] = true
			}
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
