//nolint:unused // The linter does not know that the host calls what go:wasmexport names.
package sluice

import (
	_ "time/tzdata" // the sandbox has no files in which time.LoadLocation could find a zone
	"unsafe"
)

//go:wasmexport sluice_abi_v1
func exportABI() unsafe.Pointer { return unsafe.Pointer(&instance.reply.control) }

//go:wasmexport sluice_buffer
func exportBuffer(size uint32) uint32 { return instance.input.reserve(size) }

//go:wasmexport sluice_init
func exportInit(params, count uint32) { instance.init(span{params, count}) }

//go:wasmexport sluice_process
func exportProcess(events, count uint32) { instance.process(span{events, count}) }

//go:wasmexport sluice_tick
func exportTick(last uint32) {
	defer abortOnPanic()
	instance.tick(last != 0)
}

// abortOnPanic makes a panic's own words the trap's message, where the runtime would bury them under its stack dump.
// A tick has no event to fail.
func abortOnPanic() {
	if value := recover(); value != nil {
		hostAbort(describePanic(value))
	}
}

//go:wasmimport sluice abort
func hostAbort(message string)

//go:wasmimport sluice log
func hostLog(level uint32, line string)

//go:wasmimport sluice read_file
func hostReadFile(name string, into *byte, size uint32) int64

//go:wasmimport sluice field
//go:noescape
func hostField(path string, into *byte, room uint32) int32

//go:wasmimport sluice body
func hostBody(into *byte, room uint32) int32

//go:wasmimport sluice is_json
func hostIsJSON() bool

//go:wasmimport sluice state_next
func hostNext() int32

//go:wasmimport sluice state_get
//go:noescape
func hostGet(key string, into *byte, room uint32) int32

//go:wasmimport sluice state_put
//go:noescape
func hostPut(key, value string, ttl int64)

//go:wasmimport sluice state_add
//go:noescape
func hostAdd(key string, n, ttl int64) int64

//go:wasmimport sluice state_delete
//go:noescape
func hostDelete(key string)

//go:wasmimport sluice state_scan
//go:noescape
func hostScan(prefix string, after *byte, afterSize int32, into *byte, room uint32) int32

//go:wasmimport sluice state_time
func hostTime() int64

//go:wasmimport sluice state_watermark
func hostWatermark() int64

//go:wasmimport sluice timer_set
//go:noescape
func hostSetTimer(key string, at int64, clock bool)

//go:wasmimport sluice timer_cancel
//go:noescape
func hostCancelTimer(key string, clock bool)

//go:wasmimport sluice timer_key
func hostTimerKey(into *byte, room uint32) int32
