package guard

import "cmp"

// checkLengths reads the vectors that rewriting has no need of. wazero allocates
// whatever length a vector claims, so one damaged byte could exhaust the memory.
func (m *module) checkLengths() error {
	return cmp.Or(m.sections[elementSection].each(readElements), m.sections[dataSection].each(readData))
}

func readElements(r *reader) {
	const (
		inactive    = 1
		explicit    = 2
		expressions = 4
	)
	flags := r.u32()
	if flags&inactive == 0 {
		if flags&explicit != 0 {
			r.u32() // table
		}
		readExpression(r)
	}
	if flags&(inactive|explicit) != 0 {
		r.byte() // type
	}
	for range r.count() {
		if flags&expressions != 0 {
			readExpression(r)
		} else {
			r.u32()
		}
	}
}

func readData(r *reader) {
	const (
		passive  = 1
		explicit = 2
	)
	flags := r.u32()
	if flags == explicit {
		r.u32() // memory
	}
	if flags != passive {
		readExpression(r)
	}
	r.bytes()
}

func readExpression(r *reader) {
	for r.more() && readInstruction(r) != opEnd {
		continue
	}
}

// readNames reads the subsections of a name section.
func readNames(r *reader) {
	const (
		moduleName    = 0
		functionNames = 1
		localNames    = 2
	)
	for r.more() {
		id := r.byte()
		sub := &reader{data: r.bytes()}
		switch id {
		case moduleName:
			sub.bytes()
		case functionNames:
			readNameMap(sub)
		case localNames:
			for range sub.count() {
				sub.u32()
				readNameMap(sub)
			}
		default:
			continue
		}
		r.fail(sub.finish())
	}
}

func readNameMap(r *reader) {
	for range r.count() {
		r.u32()
		r.bytes()
	}
}
