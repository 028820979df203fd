// Package javascript runs scripts in JavaScript and TypeScript.
//
// The folder guest holds the SDK, which runs in QuickJS before the script does. It checks the types of what a script
// passes, and calls the natives in this package for the rest. guest/host.d.ts lists them.
package javascript

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/sluice-stream/sluice/runtime/internal/bundle"
	"github.com/sluice-stream/sluice/runtime/internal/quickjs"
	"github.com/sluice-stream/sluice/runtime/internal/script"
	"github.com/sluice-stream/sluice/runtime/interpreter"
)

//go:embed guest
var files embed.FS

// SDK holds the modules of the SDK, in one flat folder.
var SDK, _ = fs.Sub(files, "guest")

var sdkCode = sync.OnceValues(func() (string, error) { return bundle.Embedded(SDK, "main.js") })

// modules are those that a script may import without installing them.
var modules = func() bundle.Modules {
	sluice := reexport("sluice", "count field hmacSHA256 parseJSON parseTime quoteJSON readFile replaceField sha256 state "+
		"stringifyJSON toBytes toText")
	crypto := reexport("crypto", "createHash createHmac randomUUID") + "export default sluiceModules.crypto;"
	return bundle.Modules{"sluice": sluice, "sluice-sdk": sluice, "crypto": crypto, "node:crypto": crypto}
}()

// reexport returns a module that asks the SDK only for the names that the script uses. That is how the SDK learns
// whether the script needs state.
func reexport(module, names string) string {
	var code strings.Builder
	for name := range strings.FieldsSeq(names) {
		fmt.Fprintf(&code, "export const %s = /* @__PURE__ */ sluiceModules.use(%q, %[1]q);\n", name, module)
	}
	return code.String()
}

// A program is a bundle with its engine. It implements [script.Program].
type program struct {
	bundle  bundle.Bundle
	origins bundle.Origins
	engine  *quickjs.Module
}

// Load implements [script.Language].
func Load(ctx context.Context, source script.Source, env script.Env) (script.Program, error) {
	p, _, err := load(ctx, source, bundle.Confined, env)
	return p, err
}

func load(ctx context.Context, source script.Source, access bundle.Access, env script.Env) (_ *program, engine []byte, _ error) {
	bundled, err := bundle.Script(source, modules, access, env)
	if err != nil {
		return nil, nil, err
	}
	engine, _, err = interpreter.JavaScript.Module()
	if err != nil {
		return nil, nil, err
	}
	p, err := newProgram(ctx, bundled, engine, env)
	return p, engine, err
}

func newProgram(ctx context.Context, bundled bundle.Bundle, wasm []byte, env script.Env) (*program, error) {
	engine, err := quickjs.Compile(ctx, wasm, env.CacheDir, env.Log)
	if err != nil {
		return nil, err
	}
	return &program{bundle: bundled, origins: bundled.Origins(), engine: engine}, nil
}

// HasConstant implements [script.Program].
func (p *program) HasConstant(text string) bool { return strings.Contains(p.bundle.Code, text) }
