package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/sluice-stream/sluice/pipeline/clock"
)

const importModule = "sluice"

// instanceKey finds the calling instance in an import's context.
type instanceKey struct{}

// instantiateImports supplies the module "sluice". An import traps by panicking, which wazero recovers.
func instantiateImports(ctx context.Context, r wazero.Runtime) error {
	const (
		i32 = api.ValueTypeI32
		i64 = api.ValueTypeI64
	)
	type types = []api.ValueType
	builder := r.NewHostModuleBuilder(importModule)
	for _, f := range []struct {
		name            string
		params, results types
		run             func(in *Instance, stack []uint64)
	}{
		{"log", types{i32, i32, i32}, nil, importLog},
		{"now", nil, types{i64}, importNow},
		{"random", types{i32, i32}, nil, importRandom},
		{"read_file", types{i32, i32, i32, i32}, types{i64}, importReadFile},
		{"abort", types{i32, i32}, nil, importAbort},
	} {
		run := func(ctx context.Context, stack []uint64) { f.run(ctx.Value(instanceKey{}).(*Instance), stack) }
		builder.NewFunctionBuilder().WithGoFunction(api.GoFunc(run), f.params, f.results).Export(f.name)
	}
	_, err := builder.Instantiate(ctx)
	return err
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

// argument returns the bytes named by the pointer and length at the start of stack.
func (in *Instance) argument(stack []uint64) []byte {
	bytes, err := Slice(in.Memory(), uint32(stack[0]), uint32(stack[1]))
	if err != nil {
		panic(err)
	}
	return bytes
}

func importLog(in *Instance, stack []uint64) {
	levels := [...]slog.Level{slog.LevelDebug, slog.LevelInfo, slog.LevelWarn, slog.LevelError}
	in.config.Log.print(levels[min(uint32(stack[0]), 3)], in.argument(stack[1:]))
}

func importNow(_ *Instance, stack []uint64) { stack[0] = uint64(clock.Now().UnixNano()) }

func importRandom(in *Instance, stack []uint64) {
	_, _ = rand.Read(in.argument(stack)) // never fails
}

func importAbort(in *Instance, stack []uint64) {
	in.output.remember(in.argument(stack))
	panic(errors.New("abort"))
}

func importReadFile(in *Instance, stack []uint64) {
	path, granted := in.config.Files[string(in.argument(stack))]
	into := in.argument(stack[2:])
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
