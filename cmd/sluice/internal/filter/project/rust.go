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

	"github.com/BurntSushi/toml"
)

const (
	// rustTarget has the clock, randomness, stdout and the environment.
	rustTarget = "wasm32-wasip1"
	// bareRustTarget lacks those, but some distributions of Rust offer no other.
	bareRustTarget = "wasm32-unknown-unknown"

	addRustTarget = "run: rustup target add "
)

var rust = Language{
	Name:    "rust",
	aliases: []string{"rs"},
	files:   map[string]string{"templates/rust": ".", "sdk/rust": "sdk"},
	markers: []string{"Cargo.toml"},
	build:   buildRust,
}

func buildRust(ctx context.Context, b builder) error {
	if err := need("cargo", "install Rust from https://rustup.rs, then "+addRustTarget+rustTarget); err != nil {
		return err
	}
	target := chooseRustTarget(ctx, b)
	var messages bytes.Buffer
	cmd := b.command(ctx, "cargo", "build", "--release", "--target", target, "--message-format=json-render-diagnostics")
	cmd.Stdout = &messages
	if err := run(cmd); err != nil {
		if lacksRustTarget(ctx, b, target) {
			return errors.New("Rust is installed without its WebAssembly target; " + addRustTarget + target)
		}
		return err
	}
	built := lastModule(messages.Bytes())
	if built == "" {
		return errors.New(`cargo built no .wasm file; Cargo.toml needs crate-type = ["cdylib"] under [lib]`)
	}
	module, err := os.ReadFile(built)
	if err != nil {
		return err
	}
	return os.WriteFile(b.module, module, 0o666)
}

// chooseRustTarget returns the WebAssembly target that the project names, or else the best that is installed.
func chooseRustTarget(ctx context.Context, b builder) string {
	if target := configuredRustTarget(b.dir); strings.HasPrefix(target, "wasm32-") {
		return target
	}
	if !lacksRustTarget(ctx, b, rustTarget) || lacksRustTarget(ctx, b, bareRustTarget) {
		return rustTarget
	}
	fmt.Fprintf(b.output, "warning: Rust lacks the target %s, so this build uses %s, "+
		"on which the standard library's clocks, println! and std::env do not work; %s\n", rustTarget, bareRustTarget, addRustTarget+rustTarget)
	return bareRustTarget
}

// configuredRustTarget returns what cargo alone would build for, or "" if that is this machine.
func configuredRustTarget(dir string) string {
	if target := os.Getenv("CARGO_BUILD_TARGET"); target != "" {
		return target
	}
	var config struct{ Build struct{ Target string } }
	text, _ := os.ReadFile(filepath.Join(dir, ".cargo", "config.toml")) // it is optional
	_ = toml.Unmarshal(text, &config)                                   // cargo reports a mistake
	return config.Build.Target
}

func lacksRustTarget(ctx context.Context, b builder, target string) bool {
	cmd := b.command(ctx, "rustc", "--print", "target-libdir", "--target", target)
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
