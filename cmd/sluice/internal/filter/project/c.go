package project

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
)

var c = Language{
	Name:    "c",
	files:   map[string]string{"templates/c": ".", "sdk/c": "sdk"},
	markers: []string{"*.c", "*.cpp"},
	build:   buildC,
}

func buildC(ctx context.Context, b builder) error {
	const advice = "install it on Debian or Ubuntu with: apt-get install clang lld wasi-libc libclang-rt-dev-wasm32; " +
		"elsewhere, put the bin folder of https://github.com/WebAssembly/wasi-sdk first on PATH"
	if err := need("clang", advice); err != nil {
		return err
	}
	args := []string{"@sdk/flags.txt", "-o", b.module}
	for _, pattern := range []string{"*.c", "*.cpp", "sdk/*.c"} {
		files, _ := fs.Glob(os.DirFS(b.dir), pattern) // fails only for a bad pattern
		for _, file := range files {
			args = append(args, "./"+file)
		}
	}
	err := run(b.command(ctx, "clang", args...))
	if err != nil && ctx.Err() == nil && !linksForWASI(ctx, b) {
		return errors.New("clang cannot link for wasm32-wasi; " + advice)
	}
	return err
}

func linksForWASI(ctx context.Context, b builder) bool {
	cmd := b.command(ctx, "clang", "--target=wasm32-wasi", "-x", "c", "-o", b.module, "-")
	cmd.Stdin = strings.NewReader("int main(void) { return 0; }")
	cmd.Stdout = nil
	cmd.Stderr = nil
	return cmd.Run() == nil
}
