package interpreter

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
)

// onDemand is nil in an agent.
var onDemand atomic.Pointer[func(*Interpreter) (string, error)]

// FetchOnDemand lets this process fetch an interpreter when a script needs it, until stop is called. It is for the
// commands that try out a config, and so learn its languages only as they load it.
func FetchOnDemand(ctx context.Context, output io.Writer) (stop func()) {
	ensure := func(in *Interpreter) (string, error) { return in.Ensure(ctx, output) }
	onDemand.Store(&ensure)
	return func() { onDemand.Store(nil) }
}

// Ensure returns the interpreter's folder. If there is none, it fetches the interpreter into the folder that
// [Variable] names, or else into the user's cache. It reports its progress to output.
func (in *Interpreter) Ensure(ctx context.Context, output io.Writer) (string, error) {
	if dir, err := in.installed(); err == nil {
		return dir, nil
	}
	if named := os.Getenv(Variable); named != "" {
		return in.Install(ctx, named, output)
	}
	cache, err := cacheStore()
	if err != nil {
		return "", fmt.Errorf("%w; set %s to a folder for interpreters", err, Variable)
	}
	return in.Install(ctx, cache, output)
}

// Install puts the interpreter's folder into store, unless it is there, and returns that folder. It copies an
// installed interpreter, or else fetches one. The folder appears in one step, so several processes may race.
func (in *Interpreter) Install(ctx context.Context, store string, output io.Writer) (string, error) {
	dir := filepath.Join(store, in.Folder())
	if in.isIn(dir) {
		return dir, nil
	}
	if err := os.MkdirAll(store, 0o755); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(store, ".fetch-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	ready := filepath.Join(scratch, "ready")
	if installed, missing := in.installed(); missing == nil && in.isIn(installed) {
		err = os.CopyFS(ready, os.DirFS(installed))
	} else {
		err = in.fetch(ctx, scratch, ready, output)
	}
	if err != nil {
		return "", fmt.Errorf("get the %s interpreter: %w", in.Language, err)
	}
	if err := os.Rename(ready, dir); err != nil && !in.isIn(dir) {
		return "", fmt.Errorf("%w; delete %s, and try again", err, dir)
	}
	return dir, nil
}

func (in *Interpreter) isIn(dir string) bool {
	wasm, err := os.ReadFile(filepath.Join(dir, in.module))
	return err == nil && in.Is(wasm)
}

// fetch downloads the archive into scratch, checks it, and unpacks it into dir.
func (in *Interpreter) fetch(ctx context.Context, scratch, dir string, output io.Writer) error {
	download, err := in.registry.command(ctx, in, scratch)
	if err != nil {
		return fmt.Errorf(`%w; install it, or run "sluice filter fetch %s --to DIR" on a machine that has it, `+
			"copy DIR here, and set %s to it", err, in.Language, Variable)
	}
	fmt.Fprintf(output, "Fetching the %s interpreter, %s %s, with %s.\n", in.Language, in.pkg, in.version, in.registry.name)
	download.Dir = scratch
	download.Stderr = output
	if err := download.Run(); err != nil {
		return fmt.Errorf("%s failed: %w", in.registry.name, err)
	}
	archive, err := os.Open(filepath.Join(scratch, in.Folder()+in.registry.extension))
	if err != nil {
		return err
	}
	defer archive.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, archive); err != nil {
		return err
	}
	if got := fmt.Sprintf("%x", sum.Sum(nil)); got != in.archiveSHA256 {
		return fmt.Errorf("the download has the SHA-256 %s, not %s; check which registry %s uses", got, in.archiveSHA256, in.registry.name)
	}
	if _, err := archive.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return in.unpack(archive, dir)
}
