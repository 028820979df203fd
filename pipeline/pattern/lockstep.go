package pattern

import "unicode/utf8"

// One search in lockstep takes linear time, but a pattern such as a.*b|a reads to the end of the text for each match.
// So the searches in one text may read it this many times past their matches, and spareRereads bytes more.
const (
	maxRereads   = 8
	spareRereads = 16 << 20
)

// lockstep is the memory of a search that moves all paths of a regular program through the text together.
// Its size depends on the program only.
type lockstep struct {
	current, next threads
	visited       []int // for each memo row, the last position at which a path reached it
	slots         []int // of the path that is being followed
}

// threads are the paths that wait at an opChar or an opMatch, the preferred first.
type threads struct {
	insts []*inst
	slots []int // those of each path in turn
}

func (t *threads) clear() {
	t.insts = t.insts[:0]
	t.slots = t.slots[:0]
}

// searchInLockstep finds the first match from pos on, and leaves it in m.slots.
func (m *Matcher) searchInLockstep(pos int) (found bool, err error) {
	if m.budget.reread > maxRereads*len(m.text)+spareRereads {
		return false, ErrTooManyRereads
	}
	l := &m.lockstep
	l.visited = resize(l.visited, m.program.memoRows, -1)
	l.next.clear()
	for {
		if !found {
			l.slots = resize(l.slots, m.program.slots, -1)
			l.slots[0] = pos
			m.follow(m.program.start, pos)
		}
		l.current, l.next = l.next, l.current
		l.next.clear()
		found = m.advanceThreads(pos) || found
		if pos == len(m.text) || found && len(l.next.insts) == 0 {
			break
		}
		_, width := utf8.DecodeRune(m.text[pos:])
		pos += width
	}
	if found {
		m.budget.reread += pos - m.slots[1]
	}
	return found, nil
}

// advanceThreads moves the paths over the character at pos. If one has matched, those after it are dropped.
func (m *Matcher) advanceThreads(pos int) (matched bool) {
	l := &m.lockstep
	for i, in := range l.current.insts {
		slots := l.current.slots[i*m.program.slots:][:m.program.slots]
		if in.op == opMatch {
			copy(m.slots, slots)
			m.slots[1] = pos
			return true
		}
		if width := in.class.widthAt(m.text, pos); width > 0 {
			copy(l.slots, slots)
			m.follow(in.next, pos+width)
		}
	}
	return false
}

// follow adds the paths that lead from in to a character or to the match. It recurses no deeper than the program is long.
func (m *Matcher) follow(in *inst, pos int) {
	l := &m.lockstep
	switch in.op {
	case opChar, opMatch:
		l.next.insts = append(l.next.insts, in)
		l.next.slots = append(l.next.slots, l.slots...)
	case opChoice:
		for _, branch := range in.branches {
			m.follow(branch, pos)
		}
	case opAssert, opPeek:
		if m.holds(in, pos) {
			m.follow(in.next, pos)
		}
	case opSave:
		before := l.slots[in.slot]
		l.slots[in.slot] = pos
		m.follow(in.next, pos)
		l.slots[in.slot] = before
	case opIfEmpty:
		if l.slots[in.slot] == pos {
			m.follow(in.next, pos)
		} else {
			m.follow(in.alt, pos)
		}
	case opMemo:
		row := memoRow(in, l.slots, pos)
		if l.visited[row] != pos {
			l.visited[row] = pos
			m.follow(in.next, pos)
		}
	}
}
