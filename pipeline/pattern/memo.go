package pattern

const (
	// maxMemoWords limits the memo to 128 MiB.
	maxMemoWords = 16 << 20
	// keptMemoWords is the largest memo that a matcher keeps for the next text.
	keptMemoWords = 1 << 16
)

// addMemos puts an opMemo before each instruction at which paths join. No other can be reached twice at one position.
func addMemos(p *program) {
	entries := make([]int, len(p.insts))
	entries[p.start.id]++
	for _, in := range p.insts {
		for _, next := range in.successors() {
			entries[next.id]++
		}
	}
	for id, count := range entries {
		in := p.insts[id]
		if count < 2 || in.scope.counted || in.op == opCut {
			continue
		}
		moved := *in
		moved.id = len(p.insts)
		p.insts = append(p.insts, &moved)
		*in = inst{op: opMemo, row: p.memoRows, next: &moved, id: id, scope: in.scope}
		p.memoRows += 2 * (1 + len(in.scope.loopStarts)) // see memoRow and successRow
	}
}

// memoRow picks among an opMemo's rows. What follows depends on how many of the loops around it have taken nothing
// in their present round.
func memoRow(in *inst, slots []int, pos int) int {
	row := in.row
	for _, slot := range in.scope.loopStarts {
		if slots[slot] == pos {
			row++
		}
	}
	return row
}

// successRow returns the row that notes the visits which got to an opMemo's shortcut.
func successRow(in *inst, row int) int { return row + 1 + len(in.scope.loopStarts) }

// visit runs an opMemo, and returns the next instruction or nil. In an atomic group or a lookaround, a visit is noted
// only once its outcome is known: a path that got to the end has to get there again, to cut off the other choices.
func (m *Matcher) visit(in *inst, pos int) *inst {
	row := memoRow(in, m.slots, pos)
	switch {
	case m.memo.has(row, pos):
		return nil
	case in.scope.shortcut != nil && m.memo.has(successRow(in, row), pos):
		return in.scope.shortcut
	case in.scope.cuttable:
		m.push(in, pos, row)
	default:
		m.memo.add(row, pos)
	}
	if m.memo.full { // stop at the next instruction, since a visit that is not noted could change the answer
		m.budget.left = min(m.budget.left, 0)
	}
	return in.next
}

// memo has a bit for each row and position. A row gets its memory when its first bit is set.
type memo struct {
	rowWords int
	starts   []int // of each row in bits, or -1
	bits     []uint64
	full     bool
}

func (m *memo) reset(rows, textLength int) {
	m.rowWords = textLength/64 + 1
	m.starts = resize(m.starts, rows, -1)
	m.bits = m.bits[:0]
	m.full = false
}

func (m *memo) has(row, pos int) bool {
	start := m.starts[row]
	return start >= 0 && m.bits[start+pos/64]>>(pos%64)&1 != 0
}

func (m *memo) add(row, pos int) {
	if m.starts[row] < 0 {
		if len(m.bits)+m.rowWords > maxMemoWords {
			m.full = true
			return
		}
		m.starts[row] = len(m.bits)
		m.bits = append(m.bits, make([]uint64, m.rowWords)...)
	}
	m.bits[m.starts[row]+pos/64] |= 1 << (pos % 64)
}

// forget clears the position at which a match ended, for the next search. The visits beyond it all failed, and would
// fail again. It returns the steps that it took.
func (m *memo) forget(pos int) (steps int) {
	for word := pos / 64; word < len(m.bits); word += m.rowWords {
		m.bits[word] &^= 1 << (pos % 64)
		steps++
	}
	return steps
}
