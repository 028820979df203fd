package abi

// ControlSize is the size of the control block.
const ControlSize = 20

// The flags of the control block.
const (
	SingleInstance = 1 << iota
	KeepsState
	HasTimers

	KnownFlags = SingleInstance | KeepsState | HasTimers
)

// Control is the guest's control block.
type Control struct {
	Cursor, ReplyPtr, ReplyLen, Flags, TickMS uint32
}

// ReadControl decodes the control block at the start of memory.
func ReadControl(memory []byte) Control {
	return Control{le.Uint32(memory), le.Uint32(memory[4:]), le.Uint32(memory[8:]), le.Uint32(memory[12:]), le.Uint32(memory[16:])}
}

// ResetControl readies the control block at the start of memory for a call.
func ResetControl(memory []byte) {
	le.PutUint32(memory, 0)
	le.PutUint32(memory[8:], 0)
}
