package pattern

const (
	// maxFrames limits the stack to about 100 MB.
	maxFrames = 4_000_000
	// keptFrames is the largest stack that a matcher keeps for the next text.
	keptFrames = 1 << 14
)

// frame is something that an instruction left to do if what follows it fails.
type frame struct {
	in  *inst
	pos int
	// value is a choice's other branches, a span's shortest end, a memo's row, or the number that a slot held before.
	value int
}

func (m *Matcher) push(in *inst, pos, value int) {
	m.stack = append(m.stack, frame{in, pos, value})
}

// store sets an instruction's slot, in a way that backtracking undoes.
func (m *Matcher) store(in *inst, value int) {
	if !in.once {
		m.push(in, 0, m.slots[in.slot])
	}
	m.slots[in.slot] = value
}

// backtrack returns the latest path that is still to be tried, or nil.
func (m *Matcher) backtrack() (*inst, int) {
	for len(m.stack) > 0 {
		f := m.stack[len(m.stack)-1]
		m.stack = m.stack[:len(m.stack)-1]
		switch f.in.op {
		case opChoice:
			return m.choose(f.in, f.pos, uint(f.value)), f.pos
		case opSpan:
			if end := m.resumeSpan(f.in, f.value, f.pos); end >= 0 {
				return f.in.next, end
			}
		case opMemo:
			m.memo.add(f.value, f.pos)
		default:
			m.slots[f.in.slot] = f.value
		}
	}
	return nil, 0
}

// cut drops the frames above height, except those that restore a slot.
func (m *Matcher) cut(height int) {
	m.budget.left -= (len(m.stack) - height) / bytesPerStep
	kept := m.stack[:height]
	for _, f := range m.stack[height:] {
		switch f.in.op {
		case opChoice, opSpan:
		case opMemo:
			if f.in.scope.shortcut != nil {
				m.memo.add(successRow(f.in, f.value), f.pos)
			}
		default:
			kept = append(kept, f)
		}
	}
	m.stack = kept
}
