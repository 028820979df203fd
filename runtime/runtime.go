// Package runtime runs users' WebAssembly filters, as interceptors and selectors
// of type "wasm". docs/sandbox.md describes their keys and limits. A module speaks
// the ABI of docs/abi.md, or is a program as in docs/wasi-programs.md. The type
// "script" runs an interpreter in the same way, as docs/scripts.md describes.
package runtime

import (
	_ "embed"

	"github.com/sluice-stream/sluice/pipeline"
)

var (
	//go:embed interceptor.toml
	interceptorSample string
	//go:embed selector.toml
	selectorSample string
	//go:embed script_interceptor.toml
	scriptInterceptorSample string
	//go:embed script_selector.toml
	scriptSelectorSample string
)

// Interceptor runs a filter as a step of a source's chain.
var Interceptor = pipeline.DefineInterceptor[filter]("wasm", interceptorSample)

// Selector runs a filter that chooses each event's channels.
var Selector = pipeline.DefineSelector[filter]("wasm", selectorSample)

// ScriptInterceptor runs a script as a step of a source's chain.
var ScriptInterceptor = pipeline.DefineInterceptor[scriptFilter]("script", scriptInterceptorSample)

// ScriptSelector runs a script that chooses each event's channels.
var ScriptSelector = pipeline.DefineSelector[scriptFilter]("script", scriptSelectorSample)
