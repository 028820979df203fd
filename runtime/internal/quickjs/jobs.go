package quickjs

import "github.com/tetratelabs/wazero/api"

// A rejection is that of a promise with no handler. The VM owns the promise and the reason.
type rejection struct {
	reason Value
	order  int
}

// HasJobs reports whether [VM.RunJobs] has anything to run or to report. Use it within a native.
func (vm *VM) HasJobs() bool { return len(vm.unhandled) > 0 || vm.isJobPending() }

func (vm *VM) isJobPending() bool { return uint32(vm.call(&vm.engine.isJobPending, vm.runtime)) != 0 }

// RunJobs runs the callbacks of promises until none is left. Use it within a native. If anything was thrown and not
// handled, it returns one such value, which the caller owns.
func (vm *VM) RunJobs() (thrown Value, threw bool) {
	thrown = Undefined
	for vm.isJobPending() {
		if api.DecodeI32(vm.call(&vm.engine.runJob, vm.runtime, uint64(vm.slot))) < 0 { // a callback of queueMicrotask
			vm.Release(thrown)
			thrown = vm.Catch()
			threw = true
		}
	}
	earliest := vm.rejections
	for promise, rejected := range vm.unhandled {
		if rejected.order < earliest {
			earliest = rejected.order
			vm.Release(thrown)
			thrown = vm.Keep(rejected.reason)
			threw = true
		}
		vm.forgetRejection(promise)
	}
	return thrown, threw
}

// noteRejection hears of a promise that is rejected with no handler, and hears again if it then gets one.
func (vm *VM) noteRejection(stack []uint64) {
	promise := Value(le.Uint64(vm.Memory()[uint32(stack[0]):]))
	reason := Value(le.Uint64(vm.Memory()[uint32(stack[1]):]))
	if handled := uint32(stack[2]) != 0; handled {
		vm.forgetRejection(promise)
	} else {
		vm.unhandled[vm.Keep(promise)] = rejection{vm.Keep(reason), vm.rejections}
		vm.rejections++
	}
	vm.call(&vm.engine.freeHandle, stack[0])
	vm.call(&vm.engine.freeHandle, stack[1])
}

func (vm *VM) forgetRejection(promise Value) {
	if rejected, known := vm.unhandled[promise]; known {
		delete(vm.unhandled, promise)
		vm.Release(rejected.reason)
		vm.Release(promise)
	}
}
