package pattern

import "math/bits"

// attempt reports whether the program matches from start, and if so leaves the match in m.slots.
func (m *Matcher) attempt(start int) (bool, error) {
	text := m.text
	m.stack = m.stack[:0]
	in := m.program.start
	pos := start
	for {
		m.budget.left--
		if m.budget.left < 0 {
			if err := m.checkLimits(); err != nil {
				return false, err
			}
		}
		// An instruction that succeeds continues the loop. One that fails leaves the switch.
		switch in.op {
		case opMatch:
			m.slots[0] = start
			m.slots[1] = pos
			return true, nil
		case opChar:
			if width := in.class.widthAt(text, pos); width > 0 {
				pos += width
				in = in.next
				continue
			}
		case opCharBack:
			if width := in.class.widthBefore(text, pos); width > 0 {
				pos -= width
				in = in.next
				continue
			}
		case opLiteral:
			if hasLiteral(text[pos:], in.literal) {
				pos += len(in.literal)
				in = in.next
				continue
			}
		case opSpan:
			if end := m.span(in, pos); end >= 0 {
				pos = end
				in = in.next
				continue
			}
		case opChoice:
			if viable := in.viable[byteAt(text, pos)]; viable != 0 {
				in = m.choose(in, pos, uint(viable))
				continue
			}
		case opAssert, opPeek:
			if m.holds(in, pos) {
				in = in.next
				continue
			}
		case opSave:
			m.store(in, pos)
			in = in.next
			continue
		case opBackref:
			if end := m.backref(in, pos); end >= 0 {
				pos = end
				in = in.next
				continue
			}
		case opRewind:
			pos = m.slots[in.slot+1]
			in = in.next
			continue
		case opMemo:
			if next := m.visit(in, pos); next != nil {
				in = next
				continue
			}
		case opFail:
		default:
			in = m.control(in, pos)
			continue
		}
		if m.tracker != nil {
			m.tracker.note(in.node, pos)
		}
		in, pos = m.backtrack()
		if in == nil {
			return false, nil
		}
	}
}

func (m *Matcher) checkLimits() error {
	if len(m.stack) > maxFrames || m.memo.full {
		return m.outOfMemory()
	}
	return m.refill()
}

// hasLiteral is bytes.HasPrefix without a call, since most literals are a byte or two.
func hasLiteral(text []byte, literal string) bool {
	if len(text) < len(literal) {
		return false
	}
	for i := range len(literal) {
		if text[i] != literal[i] {
			return false
		}
	}
	return true
}

// choose returns the first of the viable branches, and leaves the others on the stack.
func (m *Matcher) choose(in *inst, pos int, viable uint) *inst {
	if others := viable & (viable - 1); others != 0 {
		m.push(in, pos, int(others))
	}
	return in.branches[bits.TrailingZeros(viable)]
}

// control runs an instruction that neither moves nor fails, and returns the next.
func (m *Matcher) control(in *inst, pos int) *inst {
	holds := true
	switch in.op {
	case opMark:
		m.slots[in.slot] = len(m.stack)
		m.slots[in.slot+1] = pos
		if m.tracker != nil {
			m.tracker.note(in.node, pos)
		}
	case opCut:
		m.cut(m.slots[in.slot])
	case opCopy:
		m.store(in, m.slots[in.source])
	case opReset:
		m.store(in, 0)
	case opCount:
		m.store(in, m.slots[in.slot]+1)
	case opIfCount:
		holds = m.slots[in.slot] >= in.min
	case opIfEmpty:
		holds = m.slots[in.slot] == pos
	case opIfGroup:
		holds = m.anyMatched(in.groups)
	}
	if holds {
		return in.next
	}
	return in.alt
}
