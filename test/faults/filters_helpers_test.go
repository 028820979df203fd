//go:build integration

package faults

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
)

// The modules of testdata, by the arguments with which clang builds each in the C SDK's folder.
var (
	sdkModule     = compileC(`@flags.txt -I. *.c "$SOURCES/filters/filter.c"`)
	dedupeProgram = compileC(`--target=wasm32-wasi -O2 "$SOURCES/filters/dedupe.c"`)
	routingModule = compileC(`@flags.txt -I. *.c "$SOURCES/engine/filter.c"`)
)

// compileC returns a function that gives a module's bytes, and builds it once.
func compileC(arguments string) func(*testing.T) string {
	var once sync.Once
	var module []byte
	var err error
	return func(t *testing.T) string {
		t.Helper()
		once.Do(func() {
			out := filepath.Join(t.TempDir(), "module.wasm")
			build := exec.Command("sh", "-c", "clang "+arguments+` -o "$OUT"`)
			build.Dir = binary.Checkout("filters/sdk/c")
			build.Env = append(os.Environ(), "OUT="+out, "SOURCES="+binary.Checkout("test/faults/testdata"))
			var output []byte
			if output, err = build.CombinedOutput(); err != nil {
				err = fmt.Errorf("%w\n%s", err, output)
				return
			}
			module, err = os.ReadFile(out)
		})
		if err != nil {
			t.Fatal(err)
		}
		return string(module)
	}
}

// throughInterceptor takes in.log through an interceptor with these keys and a file channel, to the folder out.
func throughInterceptor(keys string) string {
	return `
sources.in = { type = "taildir", paths = ["in.log"], interceptors = ["step"], channels = ["disk"] }
channels.disk = { type = "file" }
sinks.out = { type = "file", channel = "disk", path = "out" }
interceptors.step = { ` + keys + ` }
`
}
