package sandbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/sluice-stream/sluice/pipeline/clock"
	"github.com/sluice-stream/sluice/runtime/internal/guard"
)

const pageSize = 64 << 10

// Config is what an instance may use.
type Config struct {
	MemoryLimit int64
	// MemoryUsed is a gauge, to which the instance adds the size of its memory.
	MemoryUsed *atomic.Int64
	// Files holds the path of each lookup file, by the name that the guest asks for.
	Files map[string]string
	Env   map[string]string
	Log   *Log
	// WASI, if set, may override the arguments, streams and mounts. A stream that blocks must give up when the context
	// of the call ends.
	WASI func(wazero.ModuleConfig) wazero.ModuleConfig
}

// An Instance is a running module. It takes one call at a time, and after a call
// has failed it is good only for reading its memory and closing.
type Instance struct {
	// Driver is for the use of the extra imports that the module was loaded with.
	Driver any

	module     *Module
	config     Config
	wasm       api.Module
	memory     *memory
	stop, fuel api.MutableGlobal
	output     output
	call       context.Context // of the call under way
	within     context.Context // the same, with the instance for imports to find
}

// Instantiate makes an instance and runs the module's start function, if it has one, until ctx ends.
func (m *Module) Instantiate(ctx context.Context, config Config) (*Instance, error) {
	if least := int64(m.code.Module.ExportedMemories()["memory"].Min()) * pageSize; least > config.MemoryLimit {
		return nil, fmt.Errorf("the module starts with %s of memory; raise memory_limit above that", humanize.IBytes(uint64(least)))
	}
	mem, err := newMemory(config.MemoryLimit, config.MemoryUsed)
	if err != nil {
		return nil, err
	}
	in := &Instance{module: m, config: config, memory: mem, output: output{log: config.Log}}
	in.wasm, err = m.code.Runtime.InstantiateModule(experimental.WithMemoryAllocator(ctx, mem), m.code.Module, in.wasi())
	if err != nil {
		mem.release()
		return nil, err
	}
	in.stop = in.wasm.ExportedGlobal(guard.Stop).(api.MutableGlobal)
	in.fuel = in.wasm.ExportedGlobal(guard.Fuel).(api.MutableGlobal)
	if start := in.Function(guard.Start); start != nil {
		if _, err := in.Call(ctx, start); err != nil {
			in.Close()
			return nil, err
		}
	}
	return in, nil
}

// wallTime is the clock that "sluice test" can fix.
func wallTime() (seconds int64, nanoseconds int32) {
	now := clock.Now()
	return now.Unix(), int32(now.Nanosecond())
}

func (in *Instance) wasi() wazero.ModuleConfig {
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions().
		WithStdout(writerFunc(in.print)).WithStderr(writerFunc(in.print)).
		WithRandSource(rand.Reader).WithWalltime(wallTime, 1000).WithSysNanotime().
		WithNanosleep(in.sleep).WithOsyield(runtime.Gosched)
	for _, name := range slices.Sorted(maps.Keys(in.config.Env)) {
		config = config.WithEnv(name, in.config.Env[name])
	}
	if in.config.WASI != nil {
		config = in.config.WASI(config)
	}
	return config
}

// Function returns an exported function, or nil. Each has a stack of its own, so keep it, and drop it with the instance.
func (in *Instance) Function(name string) api.Function { return in.wasm.ExportedFunction(name) }

// Call runs f until it returns or ctx ends. Its error is a [*Trap].
func (in *Instance) Call(ctx context.Context, f api.Function, args ...uint64) ([]uint64, error) {
	in.call = ctx
	in.within = context.WithValue(ctx, instanceKey{}, in)
	in.memory.refused = false
	in.output.reset()
	disarm := context.AfterFunc(ctx, in.interrupt)
	results, err := f.Call(in.within, args...)
	// Stop is never cleared, so a call that returns just as it is set has failed too. An import can also see that ctx
	// has ended, and trap, before interrupt has started.
	interrupted := !disarm() || err != nil && ctx.Err() != nil
	in.output.flush()
	if interrupted {
		return nil, in.trap(err, context.Cause(ctx))
	}
	if err != nil {
		return nil, in.trap(err, nil)
	}
	return results, nil
}

// interrupt makes the guest trap. It also sets the fuel to 0, because a loop of slow imports burns little fuel and
// would reach its next tick late.
func (in *Instance) interrupt() {
	in.stop.Set(1)
	in.fuel.Set(0)
}

// checkDeadline traps from inside an import if the call should be over.
func (in *Instance) checkDeadline() {
	if err := in.call.Err(); err != nil {
		panic(err)
	}
}

func (in *Instance) sleep(ns int64) {
	select {
	case <-time.After(time.Duration(ns)):
	case <-in.call.Done():
	}
	in.checkDeadline()
}

func (in *Instance) print(text []byte) (int, error) {
	in.checkDeadline() // one fd_write can hold millions of buffers
	in.output.write(text)
	return len(text), nil
}

// Memory returns the guest's memory, which is valid until the next call or Close.
func (in *Instance) Memory() []byte { return in.memory.bytes }

// Close frees the instance. No call may be under way.
func (in *Instance) Close() {
	_ = in.wasm.Close(context.Background()) // it has nothing to flush
	in.memory.release()
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
