package project

import (
	"context"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/sluice-stream/sluice/runtime/interpreter"
	"github.com/sluice-stream/sluice/runtime/scriptmodule"
)

var javaScriptFiles = []string{"filter.js", "filter.ts"}

var javascript = Language{
	Name:    "javascript",
	aliases: []string{"js", "typescript", "ts"},
	files: map[string]string{
		"templates/javascript":                  ".",
		"sdk/javascript":                        "sdk",
		"sdk/assemblyscript/testing/fields.mjs": "sdk/testing/fields.mjs",
		"sdk/assemblyscript/testing/bytes.mjs":  "sdk/testing/bytes.mjs",
	},
	builtInSDK:  map[string]fs.FS{"sdk/guest": scriptmodule.SDK()},
	markers:     javaScriptFiles,
	interpreted: true,
	build:       buildJavaScript,
}

// buildJavaScript packs the script with its interpreter. It does not use the project's copy of the SDK.
func buildJavaScript(ctx context.Context, b builder) error {
	script, err := onlyOne(b.dir, javaScriptFiles)
	if err != nil {
		return err
	}
	if _, err := interpreter.JavaScript.Ensure(ctx, b.output); err != nil {
		return err
	}
	var codeCache string
	if cache, err := os.UserCacheDir(); err == nil { // without one, a build is only slower
		codeCache = filepath.Join(cache, "sluice", "wasm")
	}
	module, err := scriptmodule.Build(ctx, script, codeCache, slog.New(slog.NewTextHandler(b.output, nil)))
	if err != nil {
		return err
	}
	return os.WriteFile(b.module, module, 0o644)
}
