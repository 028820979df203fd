// Package guard rewrites a WebAssembly module so that its host can stop it.
//
// wazero's own interruption slows a guest tenfold, and without any a spinning
// guest freezes the whole process at the next garbage collection. So the
// rewritten code burns fuel, a new global, in rough proportion to the work it
// does. When the fuel runs out it calls the tick, a new function that returns to
// Go for a moment, traps if the host has set [Stop], and refuels.
//
// Everything new is appended, so no index shifts and the name section stays true.
package guard

import (
	"bytes"
	"context"
	"fmt"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// Version changes whenever Rewrite's output does. Caches are keyed by it.
const Version = 2

// Features are the WebAssembly features that a guarded module may use.
const Features = api.CoreFeaturesV2 | experimental.CoreFeaturesTailCall | experimental.CoreFeaturesExtendedConst

// The exports that Rewrite adds.
const (
	// Stop is a mutable i32 global. Once it is not 0, the next tick traps.
	Stop = exportPrefix + "stop"
	// Fuel is a mutable i32 global. Setting it to 0 brings the next tick forward,
	// unless running code overwrites it first.
	Fuel = exportPrefix + "fuel"
	// Start is the module's start function, if it has one. It no longer runs on
	// instantiation, when there is no Stop to set yet: the host must call it.
	Start = exportPrefix + "start"

	exportPrefix = "sluice:"
)

// Limits on what a module may hold outside its memory.
const (
	MaxTableSize = 1 << 18
	maxTables    = 32
	maxLocals    = 50_000
)

// Rewrite returns wasm with the guard built in, or says why it cannot be run.
func Rewrite(ctx context.Context, wasm []byte) ([]byte, error) {
	// This goes first because it has the clearer refusals, and is safe on any input.
	guarded, err := rewrite(wasm)
	if err != nil {
		return nil, err
	}
	// Validate the original, not the result. A valid original cannot refer to the globals and the function that were
	// appended.
	if err := validate(ctx, wasm); err != nil {
		return nil, fmt.Errorf("invalid WebAssembly: %w", err)
	}
	return guarded, nil
}

// Outline returns a guarded module with every function's body replaced by a trap.
func Outline(guarded []byte) ([]byte, error) {
	m, err := split(guarded)
	if err != nil {
		return nil, err
	}
	code := &m.sections[codeSection]
	code.items = bytes.Repeat(appendBytes(nil, []byte{0, opUnreachable, opEnd}), int(code.number))
	return m.join(), nil
}

// validate uses the interpreter, as wazero validates only on the way to compiling.
func validate(ctx context.Context, wasm []byte) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // wazero indexes past the end of some damaged code
			err = fmt.Errorf("%v", cause)
		}
	}()
	config := wazero.NewRuntimeConfigInterpreter().WithCoreFeatures(Features).WithDebugInfoEnabled(false)
	_, err = wazero.NewRuntimeWithConfig(ctx, config).CompileModule(ctx, wasm)
	return err
}
