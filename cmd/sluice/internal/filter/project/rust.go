package project

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const rustTarget = "wasm32-unknown-unknown"

var rust = Language{
	Name:    "rust",
	aliases: []string{"rs"},
	files:   map[string]string{"templates/rust": ".", "sdk/rust": "sdk"},
	markers: []string{"Cargo.toml"},
	build:   buildRust,
}

// buildRust leaves the target to the project's .cargo/config.toml, so that cargo alone builds the same module.
func buildRust(ctx context.Context, b builder) error {
	const addTarget = "run: rustup target add " + rustTarget
	if err := need("cargo", "install Rust from https://rustup.rs, then "+addTarget); err != nil {
		return err
	}
	var messages bytes.Buffer
	cmd := b.command(ctx, "cargo", "build", "--release", "--message-format=json-render-diagnostics")
	cmd.Stdout = &messages
	if err := run(cmd); err != nil {
		if lacksRustTarget(ctx, b) {
			return errors.New("Rust is installed without its WebAssembly target; " + addTarget) //nolint:staticcheck // a name
		}
		return err
	}
	built := lastModule(messages.Bytes())
	if built == "" {
		return fmt.Errorf(`cargo built no .wasm file; Cargo.toml needs crate-type = ["cdylib"] under [lib], `+
			"and .cargo/config.toml needs target = %q under [build]", rustTarget)
	}
	module, err := os.ReadFile(built)
	if err != nil {
		return err
	}
	return os.WriteFile(b.module, module, 0o666)
}

func lacksRustTarget(ctx context.Context, b builder) bool {
	cmd := b.command(ctx, "rustc", "--print", "target-libdir", "--target", rustTarget)
	cmd.Stdout = nil
	dir, err := cmd.Output()
	if err != nil {
		return false
	}
	_, err = os.Stat(strings.TrimSpace(string(dir)))
	return err != nil
}

// lastModule finds the project's module in cargo's messages, where it comes after those of its dependencies.
func lastModule(messages []byte) (module string) {
	for line := range bytes.Lines(messages) {
		var artifact struct{ Filenames []string }
		_ = json.Unmarshal(line, &artifact) // a macro may print other lines
		for _, file := range artifact.Filenames {
			if filepath.Ext(file) == ".wasm" {
				module = file
			}
		}
	}
	return module
}
