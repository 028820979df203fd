package bundle

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"
)

const (
	maxImportBytes = 16 << 20
	// hostNamespace starts the name of a module that is not a file.
	hostNamespace = "host"
)

var codeExtensions = []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".jsx", ".tsx"}

// imports notes and checks the files that a script imports.
type imports struct {
	dir    string // the script's
	access Access

	mu    sync.Mutex
	files []string
}

func (i *imports) plugin() api.Plugin {
	load := func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		i.mu.Lock()
		defer i.mu.Unlock()
		i.files = append(i.files, args.Path)
		return api.OnLoadResult{}, i.check(args) // with no contents, esbuild reads the file itself
	}
	return api.Plugin{Name: "imports", Setup: func(build api.PluginBuild) {
		build.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: "file"}, load)
	}}
}

// check keeps an import from being a way out of the sandbox, to any file that the agent can read.
func (i *imports) check(args api.OnLoadArgs) error {
	extension := filepath.Ext(args.Path)
	relative, err := filepath.Rel(i.dir, args.Path)
	isNear := err == nil && filepath.IsLocal(relative) || strings.Contains(filepath.ToSlash(args.Path), "/node_modules/")
	isCode := slices.Contains(codeExtensions, extension) && len(args.With) == 0
	if isJSON := extension == ".json" && isNear; !isCode && !isJSON && i.access == Confined {
		return fmt.Errorf("a script may import code, and .json files in its own folder; "+
			"to read %s, grant it under files in the config, and call readFile", filepath.Base(args.Path))
	}
	info, err := os.Stat(args.Path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxImportBytes) {
		return fmt.Errorf("%s is not a regular file of up to %d MiB", args.Path, maxImportBytes>>20)
	}
	return err
}

// folders returns those of the script and of its imports, and where its packages would be.
func (i *imports) folders() []string {
	folders := []string{i.dir, filepath.Join(i.dir, "node_modules")}
	for _, file := range i.files {
		folders = append(folders, filepath.Dir(file))
	}
	return folders
}

func (m Modules) plugin() api.Plugin {
	resolve := func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		// A library that tries require("crypto") wants all of Node's module, and copes with finding none.
		_, provided := m[args.Path]
		if !provided || args.Kind == api.ResolveJSRequireCall && !strings.HasPrefix(args.Path, "sluice") {
			return api.OnResolveResult{}, nil
		}
		return api.OnResolveResult{Path: args.Path, Namespace: hostNamespace}, nil
	}
	load := func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		code := m[args.Path]
		return api.OnLoadResult{Contents: &code}, nil
	}
	return api.Plugin{Name: "modules", Setup: func(build api.PluginBuild) {
		build.OnResolve(api.OnResolveOptions{Filter: "^[a-z]"}, resolve)
		build.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: hostNamespace}, load)
	}}
}

// Embedded bundles the modules in one flat folder, from entry. The result is an expression for a function, which takes
// the value of the variable sluiceNatives, and returns the default export of entry.
func Embedded(folder fs.FS, entry string) (string, error) {
	resolve := func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		return api.OnResolveResult{Path: path.Base(args.Path), Namespace: hostNamespace}, nil
	}
	load := func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		text, err := fs.ReadFile(folder, args.Path)
		return api.OnLoadResult{Contents: new(string(text))}, err
	}
	options := commonOptions()
	options.EntryPoints = []string{entry}
	options.AbsWorkingDir = os.TempDir() // it is not used, but the process's own may be gone
	options.MinifyWhitespace = true
	options.Banner = map[string]string{"js": `(function (sluiceNatives) { "use strict";`}
	options.Footer = map[string]string{"js": "return sluiceExports.default; })"}
	options.Plugins = []api.Plugin{{Name: "embedded", Setup: func(build api.PluginBuild) {
		build.OnResolve(api.OnResolveOptions{Filter: "."}, resolve)
		build.OnLoad(api.OnLoadOptions{Filter: "."}, load)
	}}}
	result := api.Build(options)
	if len(result.Errors) > 0 {
		return "", explainAll(result.Errors)
	}
	return string(result.OutputFiles[0].Contents), nil
}
