package guard

import "fmt"

// The opcodes that the guard looks for or writes.
const (
	opUnreachable        = 0x00
	opBlock              = 0x02
	opLoop               = 0x03
	opIf                 = 0x04
	opEnd                = 0x0b
	opCall               = 0x10
	opCallIndirect       = 0x11
	opReturnCall         = 0x12
	opReturnCallIndirect = 0x13
	opDrop               = 0x1a
	opLocalGet           = 0x20
	opLocalTee           = 0x22
	opGlobalGet          = 0x23
	opGlobalSet          = 0x24
	opMemoryGrow         = 0x40
	opI32Const           = 0x41
	opI64Const           = 0x42
	opI32LeS             = 0x4c
	opI32Sub             = 0x6b
	opI32ShrU            = 0x76

	prefixMisc   = 0xfc
	prefixVector = 0xfd

	opMemoryInit = prefixMisc<<8 | 8
	opMemoryCopy = prefixMisc<<8 | 10
	opMemoryFill = prefixMisc<<8 | 11
	opTableInit  = prefixMisc<<8 | 12
	opTableCopy  = prefixMisc<<8 | 14
	opTableGrow  = prefixMisc<<8 | 15
	opTableFill  = prefixMisc<<8 | 17

	opV128Const = 12 // after prefixVector
)

// readInstruction consumes one instruction and returns its opcode. It refuses any
// that it does not know, which might hide a loop or have operands of unknown size.
func readInstruction(r *reader) int {
	op := r.byte()
	switch {
	case op <= 0x01, op == 0x05, op == opEnd, op == 0x0f, op == opDrop, op == 0x1b, // control
		op >= 0x45 && op <= 0xc4, op == 0xd1: // numeric, ref.is_null
	case op >= opBlock && op <= opIf, op == 0x0c, op == 0x0d, op == opCall, op == opReturnCall, // blocks, branches
		op >= opLocalGet && op <= 0x26, op >= 0x3f && op <= 0x42, op == 0xd0, op == 0xd2: // variables, integers, references
		r.skipNumber()
	case op == opCallIndirect, op == opReturnCallIndirect, op >= 0x28 && op <= 0x3e: // loads, stores
		r.skipNumber()
		r.skipNumber()
	case op == 0x0e: // br_table
		for range r.count() + 1 {
			r.skipNumber()
		}
	case op == 0x1c: // select with types
		r.bytes()
	case op == 0x43: // f32.const
		r.skip(4)
	case op == 0x44: // f64.const
		r.skip(8)
	case op == prefixMisc:
		return readMisc(r)
	case op == prefixVector:
		readVector(r)
	case op >= 0x06 && op <= 0x0a, op == 0x18, op == 0x19, op == 0x1f:
		r.fail(unsupported("exception handling"))
	case op == 0xfe:
		r.fail(unsupported("threads"))
	default:
		r.fail(unsupported(fmt.Sprintf("the instruction %#02x", op)))
	}
	return int(op)
}

func readMisc(r *reader) int {
	op := r.u32()
	switch op {
	case 0, 1, 2, 3, 4, 5, 6, 7: // saturating truncations
	case 9, 11, 13, 15, 16, 17:
		r.skipNumber()
	case 8, 10, 12, 14:
		r.skipNumber()
		r.skipNumber()
	default:
		r.fail(unsupported(fmt.Sprintf("the instruction 0xfc %d", op)))
		return prefixMisc
	}
	return prefixMisc<<8 | int(op)
}

func readVector(r *reader) {
	switch op := r.u32(); {
	case op <= 11, op == 92, op == 93: // loads, stores
		r.skipNumber()
		r.skipNumber()
	case op == 12, op == 13: // const, shuffle
		r.skip(16)
	case op >= 21 && op <= 34: // extract or replace a lane
		r.skip(1)
	case op >= 84 && op <= 91: // load or store a lane
		r.skipNumber()
		r.skipNumber()
		r.skip(1)
	case op > 255:
		r.fail(unsupported(fmt.Sprintf("the instruction 0xfd %d (relaxed SIMD or later)", op)))
	}
}
