package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/sluice-stream/sluice/pipeline/clock"
)

const importModule = "sluice"

// instanceKey finds the calling instance in an import's context.
type instanceKey struct{}

// An Import is a function that the host supplies. It traps by panicking, which wazero recovers.
type Import struct {
	// Name is that of a function of the module "sluice". For an interpreter's own import, it is "MODULE.FUNCTION".
	Name            string
	Params, Results []api.ValueType
	// Run finds the arguments at the start of stack, and leaves the result there.
	Run func(in *Instance, stack []uint64)
}

// instantiateImports supplies the module "sluice", and any other that an extra import names.
func instantiateImports(ctx context.Context, r wazero.Runtime, extra []Import) error {
	const (
		i32 = api.ValueTypeI32
		i64 = api.ValueTypeI64
	)
	type types = []api.ValueType
	imports := []Import{
		{"log", types{i32, i32, i32}, nil, importLog},
		{"now", nil, types{i64}, importNow},
		{"random", types{i32, i32}, nil, importRandom},
		{"read_file", types{i32, i32, i32, i32}, types{i64}, importReadFile},
		{"abort", types{i32, i32}, nil, importAbort},
	}
	builders := map[string]wazero.HostModuleBuilder{}
	for _, f := range append(imports, extra...) {
		module, name, qualified := strings.Cut(f.Name, ".")
		if !qualified {
			module = importModule
			name = f.Name
		}
		if builders[module] == nil {
			builders[module] = r.NewHostModuleBuilder(module)
		}
		run := func(ctx context.Context, stack []uint64) { f.Run(ctx.Value(instanceKey{}).(*Instance), stack) }
		builders[module].NewFunctionBuilder().WithGoFunction(api.GoFunc(run), f.Params, f.Results).Export(name)
	}
	for _, builder := range builders {
		if _, err := builder.Instantiate(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Slice returns the part of memory that a guest's pointer and length name.
func Slice(memory []byte, ptr, length uint32) ([]byte, error) {
	if length == 0 {
		return []byte{}, nil
	}
	end := uint64(ptr) + uint64(length)
	if end > uint64(len(memory)) {
		return nil, fmt.Errorf("%d bytes at %#x lie outside the filter's memory", length, ptr)
	}
	return memory[ptr:end:end], nil
}

// Argument returns the bytes named by the pointer and length at the start of an import's stack, or traps.
func (in *Instance) Argument(stack []uint64) []byte {
	bytes, err := Slice(in.Memory(), uint32(stack[0]), uint32(stack[1]))
	if err != nil {
		panic(err)
	}
	return bytes
}

func importLog(in *Instance, stack []uint64) {
	levels := [...]slog.Level{slog.LevelDebug, slog.LevelInfo, slog.LevelWarn, slog.LevelError}
	in.config.Log.print(levels[min(uint32(stack[0]), 3)], in.Argument(stack[1:]))
}

func importNow(_ *Instance, stack []uint64) { stack[0] = uint64(clock.Now().UnixNano()) }

func importRandom(in *Instance, stack []uint64) {
	_, _ = rand.Read(in.Argument(stack)) // never fails
}

func importAbort(in *Instance, stack []uint64) {
	in.output.remember(in.Argument(stack))
	panic(errors.New("abort"))
}

func importReadFile(in *Instance, stack []uint64) {
	path, granted := in.config.Files[string(in.Argument(stack))]
	into := in.Argument(stack[2:])
	if !granted {
		stack[0] = api.EncodeI64(-1)
		return
	}
	size, err := readStart(path, into)
	if err != nil {
		panic(err)
	}
	stack[0] = uint64(size)
}

// readStart fills into from the start of a file, as far as that goes, and returns the file's size.
func readStart(path string, into []byte) (int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if n, err := file.ReadAt(into, 0); errors.Is(err, io.EOF) {
		return int64(n), nil
	} else if err != nil {
		return 0, err
	}
	return file.Seek(0, io.SeekEnd)
}
