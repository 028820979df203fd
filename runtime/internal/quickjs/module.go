// Package quickjs runs the QuickJS engine in the sandbox, and lets JavaScript call functions that are written in Go.
//
// It is written for the one build of the engine that package interpreter pins: it knows how that build lays out its
// values and strings.
package quickjs

import (
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"

	"github.com/tetratelabs/wazero/api"

	"github.com/sluice-stream/sluice/runtime/internal/codecache"
	"github.com/sluice-stream/sluice/runtime/internal/guard"
	"github.com/sluice-stream/sluice/runtime/internal/sandbox"
)

// The engine's own way to the host allocates a copy of each argument, and names the callee by a string. So the engine
// is given one more function, the bridge, which passes on a native's number and the address of its arguments.
var (
	// (context i32, this i64, argc i32, argv i32, magic i32) -> i64
	bridgeSignature = []byte{0x60, 5, 0x7f, 0x7e, 0x7f, 0x7f, 0x7f, 1, 0x7e}
	bridgeBody      = []byte{
		0,       // no locals
		0x20, 4, // local.get magic
		0x20, 3, // local.get argv
		0x41, 0, 0x41, 0, 0x41, 0, // i32.const 0, for each parameter that is not used
		0x10, 5, // call env.host_call, which returns the address of the result
		0x29, 3, 0, // i64.load
		0x0b, // end
	}
)

// A Module is the compiled engine.
type Module struct {
	code   *sandbox.Module
	bridge uint32 // its index in the engine's table
}

// Compile prepares the engine, whose checksum the caller has verified. It keeps machine code in cacheDir, unless that
// is empty.
func Compile(ctx context.Context, wasm []byte, cacheDir string, log *slog.Logger) (*Module, error) {
	bridged, bridge, err := guard.AddTableFunction(wasm, bridgeSignature, bridgeBody)
	if err != nil {
		return nil, err
	}
	code, err := sandbox.Compile(ctx, bridged, codecache.ForInterpreter(cacheDir, sha256.Sum256(bridged)), log, imports...)
	if err != nil {
		return nil, err
	}
	return &Module{code, bridge}, nil
}

// imports are those of the engine.
var imports = []sandbox.Import{
	engineImport("host_call", 5, 1, (*VM).callNative),
	engineImport("host_get_timezone_offset", 2, 1, (*VM).zoneOffset),
	engineImport("host_promise_rejection", 3, 0, (*VM).noteRejection),
	engineImport("host_interrupt", 0, 1, unused),
	engineImport("host_module_normalize", 2, 1, unused),
	engineImport("host_module_load", 2, 1, unused),
}

// engineImport takes the numbers of parameters and results, which are all i32.
func engineImport(name string, params, results int, run func(*VM, []uint64)) sandbox.Import {
	return sandbox.Import{
		Name: "env." + name, Params: i32s(params), Results: i32s(results),
		Run: func(in *sandbox.Instance, stack []uint64) { run(in.Driver.(*VM), stack) },
	}
}

func i32s(n int) (types []api.ValueType) {
	for range n {
		types = append(types, api.ValueTypeI32)
	}
	return types
}

func unused(*VM, []uint64) { panic(errors.New("the engine called a hook that is turned off")) }
