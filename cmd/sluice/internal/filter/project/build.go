package project

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Module is the file that [Build] writes in a project.
const Module = "filter.wasm"

// Build compiles the project in dir, and writes the toolchain's messages to output. It replaces the project's
// [Module] in one step, so a running agent never sees half of one, and a failed build leaves the last one alone.
func Build(ctx context.Context, dir string, output io.Writer) error {
	lang, err := Of(dir)
	if err != nil {
		return err
	}
	if lang.build == nil {
		return fmt.Errorf(`a %s filter needs no build; name its script in a table with type = "script"`, lang.Name)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(dir, ".build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b := builder{dir: dir, scratch: scratch, module: filepath.Join(scratch, Module), output: output}
	if err := lang.build(ctx, b); err != nil {
		return err
	}
	return os.Rename(b.module, filepath.Join(dir, Module))
}

// builder is one run of a toolchain. Its paths are absolute.
type builder struct {
	dir     string // the project
	scratch string // an empty folder, removed afterwards
	module  string // the file to write, in scratch
	output  io.Writer
}

// need returns an error that ends in the advice, if program is not on PATH.
func need(program, advice string) error {
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("this filter is built with %s, which is not on PATH; %s", program, advice)
	}
	return nil
}

// command returns a command that runs in the project and prints to the build's output.
func (b builder) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = b.dir
	cmd.Stdout = b.output
	cmd.Stderr = b.output
	cmd.WaitDelay = time.Second // a compiler that outlives its parent must not hold the output open
	return cmd
}

// run names the program in the error of a command that fails.
func run(cmd *exec.Cmd) error {
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s could not build the filter: %w", cmd.Args[0], err)
	}
	return nil
}

// Stale reports whether the project in dir has no module, or a file that is newer than it. What toolchains
// leave behind does not count, and nor do the files and folders named in ignore.
func Stale(dir string, ignore ...string) bool {
	module, err := os.Stat(filepath.Join(dir, Module))
	if err != nil {
		return true
	}
	skip := map[string]bool{"target": true, "node_modules": true, ".git": true}
	for _, name := range ignore {
		skip[name] = true
	}
	stale := false
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (skip[name] || strings.HasPrefix(name, ".build-")):
			return fs.SkipDir
		case entry.IsDir() || skip[name]:
			return nil
		}
		if file, err := os.Stat(filepath.Join(dir, name)); err == nil && file.ModTime().After(module.ModTime()) {
			stale = true
			return fs.SkipAll
		}
		return nil
	})
	return stale || err != nil
}
