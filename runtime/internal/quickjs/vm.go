package quickjs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tetratelabs/wazero/api"

	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
)

// stackBytes stops short of the engine's stack of 1 MiB, which makes endless recursion an exception.
const stackBytes = 900_000

// Config is what a VM is started with.
type Config struct {
	Sandbox sandbox.Config
	// Zone is the local time zone.
	Zone *time.Location
}

// A VM is one instance of the engine. It takes one call at a time. After a [*sandbox.Trap] it is good only for closing.
//
// Its methods that take no context are for use within a native, or within [VM.Do]. They panic if the engine fails, as
// when it is out of memory, and that becomes the trap of the call.
type VM struct {
	*sandbox.Instance
	module *Module
	zone   *time.Location
	ctx    context.Context // of the call under way
	engine exports
	jsCall api.Function
	stack  [8]uint64

	runtime, context uint64 // addresses in the engine
	slot, argument   uint32 // addresses of room for one value each
	scratch          uint32 // the address of room for scratchBytes

	natives   []Native
	invokers  [maxInvokeDepth]invoker
	depth     int    // of Invoke
	arena     []byte // holds the converted arguments of the native under way
	wallClock bool   // see [VM.SetWallClock]

	unhandled  map[Value]rejection // by promise
	rejections int                 // how many there have been
}

// exports holds the engine's functions that are called within a native.
type exports struct {
	malloc, free, freeHandle, toCString, freeCString, newString export
	newBytes, getBytes, newArray, newError, setProperty, throw  export
	newFunction, copyValue, freeValue, getException             export
	isJobPending, runJob                                        export
}

// An export is a function of the engine.
type export struct {
	function api.Function
	busy     bool
}

// Start makes an instance.
func (m *Module) Start(ctx context.Context, config Config) (*VM, error) {
	in, err := m.code.Instantiate(ctx, config.Sandbox)
	if err != nil {
		return nil, err
	}
	named := func(name string) export { return export{function: in.Function(name)} }
	vm := &VM{Instance: in, module: m, zone: config.Zone, unhandled: map[Value]rejection{}, jsCall: in.Function("JS_Call"), engine: exports{
		malloc: named("malloc"), free: named("free"), freeHandle: named("qjs_free_value"),
		toCString: named("JS_ToCStringLen2"), freeCString: named("JS_FreeCString"), newString: named("JS_NewStringLen"),
		newBytes: named("JS_NewUint8ArrayCopy"), getBytes: named("JS_GetUint8Array"), newArray: named("JS_NewArrayFrom"),
		newError: named("JS_NewError"), setProperty: named("JS_SetPropertyStr"), throw: named("JS_Throw"),
		newFunction: named("JS_NewCFunction2"), copyValue: named("JS_DupValue"), freeValue: named("JS_FreeValue"),
		getException: named("JS_GetException"), isJobPending: named("JS_IsJobPending"), runJob: named("JS_ExecutePendingJob"),
	}}
	in.Driver = vm
	if err := vm.Do(ctx, vm.boot); err != nil {
		in.Close()
		return nil, err
	}
	return vm, nil
}

func (vm *VM) boot() error {
	vm.enter("_initialize")
	if uint32(vm.enter("qjs_init")) != 0 {
		panic(errOutOfMemory)
	}
	vm.runtime = vm.enter("qjs_get_runtime_ptr")
	vm.context = vm.enter("qjs_get_context_ptr")
	vm.enter("qjs_set_max_stack_size", stackBytes)
	vm.enter("qjs_set_promise_rejection_handler", 1)
	vm.slot = vm.malloc(valueBytes)
	vm.argument = vm.malloc(valueBytes)
	vm.scratch = vm.malloc(scratchBytes)
	return nil
}

// A failure is what the VM's methods panic with.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

var errOutOfMemory = failure{errors.New("out of memory")}

// Do runs work, which may use all of the VM's methods, until ctx ends.
func (vm *VM) Do(ctx context.Context, work func() error) (err error) {
	vm.ctx = ctx
	defer func() {
		cause := recover()
		failed, ok := cause.(failure)
		if !ok && cause != nil {
			panic(cause)
		}
		if ok {
			err = vm.trapOf(failed)
		}
	}()
	return work()
}

// trapOf leaves out the engine's own name and stack, since those are not the script's.
func (vm *VM) trapOf(failed failure) *sandbox.Trap {
	trap, trapped := errors.AsType[*sandbox.Trap](failed)
	if !trapped {
		trap = vm.Fault(fmt.Errorf("%w; raise memory_limit", failed.error))
	}
	trap.Module = nil
	trap.Stack = ""
	return trap
}

// enter calls the engine from outside, under the sandbox's limits. It is not for use within a native.
func (vm *VM) enter(name string, args ...uint64) uint64 {
	results, err := vm.Instance.Call(vm.ctx, vm.Function(name), args...)
	if err != nil {
		panic(failure{err})
	}
	if len(results) == 0 {
		return 0
	}
	return results[0]
}

// call calls the engine with little overhead. A function that may run JavaScript must be called only within a native,
// where the deadline of the outer call applies.
func (vm *VM) call(f *export, args ...uint64) uint64 {
	// wazero gives each function one stack, which a second call would overwrite. A script can cause one, through a hook
	// such as Error.prepareStackTrace.
	if f.busy {
		panic(failure{errors.New("the script called the host from within a call of the host")})
	}
	copy(vm.stack[:], args)
	f.busy = true
	err := vm.CallWithin(f.function, vm.stack[:])
	f.busy = false
	if err != nil {
		panic(failure{err})
	}
	return vm.stack[0]
}

func (vm *VM) malloc(size int) uint32 {
	address := uint32(vm.call(&vm.engine.malloc, uint64(size)))
	if address == 0 {
		panic(errOutOfMemory)
	}
	return address
}
