package guard

// fuelPerTick is the fuel between ticks, in bytes of code run. It lasts about a millisecond.
const fuelPerTick = 1 << 22

// A ticker writes the guard's code, given the indexes of its globals and function.
type ticker struct {
	fuel, stop, tick uint32
}

// body returns the tick function.
func (t ticker) body() []byte {
	b := []byte{0} // no locals
	// Growing by nothing is the cheapest way back into Go, where the goroutine can be preempted.
	b = append(appendConst(b, 0), opMemoryGrow, 0, opDrop)
	b = append(indexed(b, opGlobalGet, t.stop), opIf, typeNone, opUnreachable, opEnd)
	b = indexed(appendConst(b, fuelPerTick), opGlobalSet, t.fuel)
	return append(b, opEnd)
}

// meter appends the body of f, with fuel burnt at each of its sites.
func (t ticker) meter(b []byte, f function) []byte {
	if f.hasBulk {
		b = append(appendU32(b, f.localGroups+1), f.locals...)
		b = append(b, 1, typeI32)
	} else {
		b = append(appendU32(b, f.localGroups), f.locals...)
	}
	copied := 0
	for _, s := range f.sites {
		b = append(b, f.code[copied:s.offset]...)
		copied = s.offset
		if s.cost == byLength {
			// A quarter of any length fits an i32, so the fuel cannot wrap round.
			b = indexed(b, opLocalTee, f.freeLocal)
			b = indexed(b, opGlobalGet, t.fuel)
			b = append(appendConst(indexed(b, opLocalGet, f.freeLocal), 2), opI32ShrU)
		} else {
			b = appendConst(indexed(b, opGlobalGet, t.fuel), s.cost)
		}
		b = t.burn(b)
	}
	return append(b, f.code[copied:]...)
}

// burn appends code that takes the fuel and a cost from the stack, subtracts the cost, and calls the tick if no fuel is
// left.
func (t ticker) burn(b []byte) []byte {
	b = indexed(append(b, opI32Sub), opGlobalSet, t.fuel)
	b = append(appendConst(indexed(b, opGlobalGet, t.fuel), 0), opI32LeS, opIf, typeNone)
	return append(indexed(b, opCall, t.tick), opEnd)
}

func indexed(b []byte, op byte, index uint32) []byte { return appendU32(append(b, op), index) }
