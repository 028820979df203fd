//nolint:unused // The linter does not know that the host calls what go:wasmexport names.
package sluice

import "unsafe"

//go:wasmexport sluice_abi_v1
func exportABI() unsafe.Pointer { return unsafe.Pointer(&instance.reply.control) }

//go:wasmexport sluice_buffer
func exportBuffer(size uint32) uint32 { return instance.input.reserve(size) }

//go:wasmexport sluice_init
func exportInit(params, count uint32) {
	defer reportPanic()
	instance.init(span{params, count})
}

//go:wasmexport sluice_process
func exportProcess(events, count uint32) {
	defer reportPanic()
	instance.process(span{events, count})
}

//go:wasmexport sluice_tick
func exportTick(last uint32) {
	defer reportPanic()
	instance.tick(last != 0)
}

// reportPanic makes a panic's own words the trap's message, where the runtime would bury them under its stack dump.
func reportPanic() {
	switch value := recover().(type) {
	case nil:
	case string:
		hostAbort("panic: " + value)
	case error:
		hostAbort("panic: " + value.Error())
	default:
		panic(value)
	}
}

//go:wasmimport sluice abort
func hostAbort(message string)

//go:wasmimport sluice log
func hostLog(level uint32, line string)

//go:wasmimport sluice read_file
func hostReadFile(name string, into *byte, size uint32) int64
