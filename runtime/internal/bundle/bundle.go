// Package bundle joins a JavaScript or TypeScript script and its imports into one piece of JavaScript, and leads from
// a place in that back to the script's own file and line.
package bundle

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/sluice-stream/sluice/runtime/internal/script"
)

const (
	maxCodeBytes = 64 << 20
	maxErrors    = 10
)

// A Bundle is a script with its imports.
type Bundle struct {
	// Code is an expression for a function. That takes the modules of the SDK by name, runs the script's top level, and
	// returns its exports.
	Code string `json:"code"`
	// SourceMap is in the usual format, without the text of the sources.
	SourceMap string `json:"source_map"`
}

// Modules holds, for each module that the host provides, the JavaScript that stands for it in a bundle. That may use
// the variable sluiceModules.
type Modules map[string]string

// An Access says which files a script may import.
type Access bool

const (
	// Confined is for an agent, which may be able to read files that the script's author must not.
	Confined Access = false
	// AnyFile is for the author's own build.
	AnyFile Access = true
)

// Script bundles a user's script. It removes TypeScript's types without checking them.
func Script(source script.Source, modules Modules, access Access, env script.Env) (Bundle, error) {
	dir, err := realPath(source.Dir)
	if err != nil {
		return Bundle{}, err
	}
	imports := &imports{dir: dir, access: access}
	options := commonOptions()
	options.Stdin = &api.StdinOptions{Contents: source.Text, Sourcefile: source.Name, ResolveDir: dir, Loader: loaderOf(source)}
	options.AbsWorkingDir = dir
	options.Plugins = []api.Plugin{modules.plugin(), imports.plugin()}
	options.Banner = map[string]string{"js": `(function (sluiceModules) { "use strict";`}
	options.Footer = map[string]string{"js": "return sluiceExports; })"}
	options.Sourcemap = api.SourceMapExternal
	options.SourcesContent = api.SourcesContentExclude
	result := api.Build(options)

	for _, file := range imports.files {
		env.Reads(file)
	}
	if len(result.Errors) > 0 {
		for _, dir := range imports.folders() { // a missing import may yet be made
			env.Reads(dir)
		}
		return Bundle{}, explainAll(result.Errors)
	}
	for _, warning := range result.Warnings {
		env.Log.Warn("the script may have a mistake", "where", explain(warning))
	}
	sourceMap := result.OutputFiles[0].Contents
	code := result.OutputFiles[1].Contents
	if len(code) > maxCodeBytes {
		return Bundle{}, fmt.Errorf("the script and its imports are larger than %d MiB; import less", maxCodeBytes>>20)
	}
	return Bundle{Code: string(code), SourceMap: string(sourceMap)}, nil
}

func commonOptions() api.BuildOptions {
	return api.BuildOptions{
		Bundle:      true,
		Format:      api.FormatIIFE,
		GlobalName:  "sluiceExports",
		Platform:    api.PlatformNeutral,
		MainFields:  []string{"module", "main"},
		Target:      api.ES2024,
		Charset:     api.CharsetUTF8, // so that a counter's name appears as it is written
		TsconfigRaw: "{}",
		Outfile:     "bundle.js",
		LogLevel:    api.LogLevelSilent,
	}
}

func realPath(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func loaderOf(source script.Source) api.Loader {
	if source.Language == "typescript" || strings.HasSuffix(strings.ToLower(filepath.Ext(source.Name)), "ts") {
		return api.LoaderTS
	}
	return api.LoaderJS
}

func explainAll(messages []api.Message) error {
	var lines []string
	for _, message := range messages[:min(len(messages), maxErrors)] {
		lines = append(lines, explain(message))
	}
	return errors.New(strings.Join(lines, "\n"))
}

func explain(message api.Message) string {
	text := message.Text
	switch {
	case strings.HasPrefix(text, "Could not resolve"):
		text += "; correct the path, or install the package with npm beside the script. A script cannot use Node's own modules"
	case strings.HasPrefix(text, "Top-level await"):
		text = "await cannot be used outside a function; move it into an async setup function"
	}
	if at := message.Location; at != nil {
		return fmt.Sprintf("%s:%d:%d: %s", at.File, at.Line, at.Column+1, text)
	}
	return text
}
