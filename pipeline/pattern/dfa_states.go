package pattern

import "encoding/binary"

const (
	// maxDFAWork bounds the time and memory that the states of one automaton take, in instructions visited.
	maxDFAWork = 32 << 20
	// workToKeepPath is the work that each path of a new state counts as.
	workToKeepPath = 16
)

// dfaState is what is under way at a position.
type dfaState struct {
	context context
	// paths has those of each program before the first suspect. The later programs no longer matter.
	paths [][]dfaPath
}

// dfaStates makes and numbers states. The first are those with no paths, one for each context.
type dfaStates struct {
	programs      []*program
	room          int
	stopsWhenIdle bool

	all     []dfaState
	numbers map[string]int
	step    dfaStep
}

func newDFAStates(programs []*program, room int, stopsWhenIdle bool) *dfaStates {
	s := &dfaStates{programs: programs, room: room, stopsWhenIdle: stopsWhenIdle, numbers: map[string]int{}}
	for c := range contexts {
		s.number(dfaState{c, make([][]dfaPath, len(programs))})
	}
	return s
}

// after returns the state that follows another on the byte b. If the scan ends there, it returns -1 and the first suspect.
func (s *dfaStates) after(from, b int) (state, suspect int) {
	if s.step.work > maxDFAWork {
		return -1, 0
	}
	next := dfaState{context: contextAfter(b)}
	idle := true
	for i, paths := range s.all[from].paths {
		reached, suspected := s.step.take(s.programs[i], paths, s.all[from].context, b)
		if suspected {
			break
		}
		next.paths = append(next.paths, reached)
		idle = idle && len(reached) == 0
	}
	if len(next.paths) == 0 || b == endOfText || idle && s.stopsWhenIdle {
		return -1, len(next.paths)
	}
	return s.number(next), 0
}

// number returns a state's number, or -1 if the state is new and there is no room for it.
func (s *dfaStates) number(state dfaState) int {
	key := []byte{byte(state.context)}
	size := 0
	for _, paths := range state.paths {
		size += 1 + len(paths)
		key = binary.AppendUvarint(key, uint64(len(paths)))
		for _, path := range paths {
			key = binary.AppendUvarint(key, uint64(path.id))
			key = binary.AppendUvarint(key, uint64(path.taken))
		}
	}
	if number, found := s.numbers[string(key)]; found {
		return number
	}
	if len(s.all) == s.room {
		return -1
	}
	s.step.work += workToKeepPath * size
	s.numbers[string(key)] = len(s.all)
	s.all = append(s.all, state)
	return len(s.all) - 1
}
