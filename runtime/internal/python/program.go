// Package python runs Python scripts on CPython for WASI.
//
// The interpreter is an ordinary WASI program. It sees a few read-only folders, and one device through which the
// package sluice makes its requests. The Python side of that is in the folder guest.
package python

import (
	"bytes"
	"context"
	"embed"
	"io/fs"
	"os"
	"path"
	"sync"

	"github.com/sluice-stream/sluice/runtime/internal/pool"
	"github.com/sluice-stream/sluice/runtime/internal/reactor"
	"github.com/sluice-stream/sluice/runtime/internal/script"
	"github.com/sluice-stream/sluice/runtime/interpreter"
)

// Where the interpreter sees each folder. guest/_sluice_errors.py knows the last three.
const (
	pythonHome   = "/python"
	libraryAt    = pythonHome + "/lib/python3.11"
	zonesAt      = "/usr/share/zoneinfo"
	guestAt      = "/guest"
	sdkAt        = "/sdk"
	scriptAt     = "/script"
	packagesAt   = "/packages"
	virtualEnvAt = "/venv"
)

var (
	//go:embed guest/_*.py
	guestFiles embed.FS
	//go:embed guest/boot.py
	boot string
)

// A program is a script with its interpreter and its files. It implements [script.Program].
type program struct {
	cpython *cpython
	script  string // as the interpreter sees it
	// folders are searched for modules in this order. The standard library is before the user's folders, since any file
	// may lie beside a config.
	folders  []*folder
	zones    *folder
	users    []*userFolder
	bytecode *bytecodeCache
	imports  imports

	firstStart sync.Once
	reads      func(path string)
}

// Load implements [script.Language]. Mistakes in the script show when the first instance starts.
func Load(ctx context.Context, source script.Source, env script.Env) (script.Program, error) {
	cpython, err := loadCPython(ctx, env)
	if err != nil {
		return nil, err
	}
	guest, _ := fs.Sub(guestFiles, "guest") // the name is valid
	p := &program{
		cpython:  cpython,
		script:   path.Join(scriptAt, source.Name),
		folders:  []*folder{newFolder(guestAt, guest), newFolder(sdkAt, interpreter.PythonSDK), cpython.library},
		zones:    newFolder(zonesAt, os.DirFS(zonesAt)),
		users:    usersFolders(source.Dir),
		bytecode: openBytecodeCache(env, source),
		reads:    env.Reads,
	}
	for _, user := range p.users {
		p.folders = append(p.folders, user.folder)
	}
	beside := p.users[0]
	beside.add(source.Name, []byte(source.Text))
	p.imports = findImports(beside.folder, source.Name)
	return p, nil
}

// Start implements [script.Program].
func (p *program) Start(ctx context.Context, config reactor.Config) (pool.Guest, error) {
	g, err := start(ctx, p, config)
	// What the first instance leaves is kept, since it has seen no event.
	p.firstStart.Do(func() {
		p.reportReads(err != nil)
		p.bytecode.save()
	})
	if err != nil {
		return nil, err
	}
	return g, nil
}

// reportReads names the files that the script depends on. If it has failed, a module that is missing may be the cause.
func (p *program) reportReads(failed bool) {
	for _, user := range p.users {
		for name := range user.opened() {
			if path.Join(user.at, name) != p.script {
				p.reads(user.pathOf(name))
			}
		}
		if failed {
			for _, name := range p.imports.missing {
				p.reads(user.pathOf(name))
			}
		}
	}
}

// HasConstant implements [script.Program].
func (p *program) HasConstant(text string) bool {
	for _, user := range p.users {
		for _, content := range user.opened() {
			if bytes.Contains(content, []byte(text)) {
				return true
			}
		}
	}
	return false
}

// source returns the content of a file, by the path that the interpreter knows it by.
func (p *program) source(path []byte) (_ []byte, found bool) {
	for _, f := range p.folders {
		if name, inside := bytes.CutPrefix(path, []byte(f.at+"/")); inside {
			file, errno := f.find(string(name))
			return file.content, errno == 0
		}
	}
	return nil, false
}
