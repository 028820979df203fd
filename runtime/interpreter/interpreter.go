// Package interpreter finds and fetches the interpreters that run scripts. Each is a WebAssembly module from a public
// package, pinned by version and checksum, and kept in a folder that can be copied to another machine.
//
// The package is exported only for Sluice's own commands, and is outside the compatibility promise.
package interpreter

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Variable names a folder of interpreters that is searched before the usual ones.
const Variable = "SLUICE_INTERPRETERS"

// An Interpreter is one release of the program that runs a language.
type Interpreter struct {
	// Language is the value of a config's key language.
	Language string
	// Extensions are those of the language's scripts, with their dots.
	Extensions []string

	registry         registry
	pkg, version     string
	archiveSHA256    string
	archiveRoot      string                 // the folder of the archive that holds the interpreter
	keeps            func(name string) bool // chooses among the files under archiveRoot
	module, checksum string                 // the module's file and its SHA-256

	// reduce, if it is set, makes the interpreter's folder from the archive's files, in place of keeps.
	reduce func(files archiveFiles, dir string) error
}

// All holds an interpreter for each language.
var All = []*Interpreter{JavaScript, Python}

// JavaScript is QuickJS. It also runs TypeScript, once the types are removed.
var JavaScript = &Interpreter{
	Language:      "javascript",
	Extensions:    []string{".js", ".mjs", ".cjs", ".ts", ".mts"},
	registry:      npm,
	pkg:           "quickjs-wasi",
	version:       "3.11.1",
	archiveSHA256: "4a1537d9ec4964f17fe672d8c911c8c5b9112da9af27bd879ceac61da0793264",
	archiveRoot:   "package",
	keeps:         func(name string) bool { return name == "quickjs.wasm" || name == "LICENSE" },
	module:        "quickjs.wasm",
	checksum:      "620dec23ff7e306113f6c5512f7db94aa1539700a4c5e6e8fe6c2290457d33e8",
}

// Named returns the interpreter of a language, or nil if there is none.
func Named(language string) *Interpreter {
	if language == "typescript" {
		return JavaScript
	}
	for _, in := range All {
		if in.Language == language {
			return in
		}
	}
	return nil
}

// ForFile returns the interpreter of a script, by its extension, or nil if the file is not a script.
func ForFile(path string) *Interpreter {
	for _, in := range All {
		for _, extension := range in.Extensions {
			if strings.EqualFold(filepath.Ext(path), extension) {
				return in
			}
		}
	}
	return nil
}

// Folder is the name of the interpreter's own folder.
func (in *Interpreter) Folder() string { return in.pkg + "-" + in.version }

// Find returns the interpreter's folder. It downloads only after [FetchOnDemand]. Otherwise its error names the command
// that does.
func (in *Interpreter) Find() (string, error) {
	if ensure := onDemand.Load(); ensure != nil {
		return (*ensure)(in)
	}
	return in.installed()
}

func (in *Interpreter) installed() (string, error) {
	stores := stores()
	for _, store := range stores {
		dir := filepath.Join(store, in.Folder())
		if _, err := os.Stat(filepath.Join(dir, in.module)); err == nil {
			return dir, nil
		}
	}
	return "", missingError(fmt.Sprintf(`the %s interpreter is not installed; run "sluice filter fetch %[1]s", `+
		"or copy the folder %s from a machine that has it into one of %s", in.Language, in.Folder(), strings.Join(stores, ", ")))
}

// A missingError is like that of any missing file, so that a service tries again until the interpreter is there.
type missingError string

func (e missingError) Error() string { return string(e) }
func (missingError) Unwrap() error   { return fs.ErrNotExist }

// Module returns the bytes of the interpreter's module, and its folder.
func (in *Interpreter) Module() (wasm []byte, dir string, err error) {
	dir, err = in.Find()
	if err != nil {
		return nil, "", err
	}
	path := filepath.Join(dir, in.module)
	wasm, err = os.ReadFile(path)
	if err == nil && !in.Is(wasm) {
		err = fmt.Errorf(`%s has the wrong checksum; delete its folder, and run "sluice filter fetch %s"`, path, in.Language)
	}
	return wasm, dir, err
}

// Is reports whether wasm is the interpreter's module.
func (in *Interpreter) Is(wasm []byte) bool {
	return fmt.Sprintf("%x", sha256.Sum256(wasm)) == in.checksum
}

// Checksum returns the SHA-256 of the interpreter's module.
func (in *Interpreter) Checksum() [sha256.Size]byte {
	sum, _ := hex.DecodeString(in.checksum) // it is valid
	return [sha256.Size]byte(sum)
}

// stores returns the folders that may hold interpreters, in the order in which they are searched.
func stores() (stores []string) {
	if named := os.Getenv(Variable); named != "" {
		stores = append(stores, named)
	}
	if binary, err := executable(); err == nil {
		dir := filepath.Dir(binary)
		stores = append(stores, filepath.Join(dir, "interpreters"), filepath.Join(dir, "..", "share", "sluice", "interpreters"))
	}
	if cache, err := cacheStore(); err == nil {
		stores = append(stores, cache)
	}
	return stores
}

// executable follows links, so that a link on PATH leads to the unpacked release.
func executable() (string, error) {
	binary, err := os.Executable()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(binary)
}

func cacheStore() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "sluice", "interpreters"), err
}
