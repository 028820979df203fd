package project

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing/fstest"
)

var javascript = Language{
	Name:    "javascript",
	aliases: []string{"js", "typescript", "ts"},
	files:   map[string]string{"templates/javascript": ".", "sdk/javascript": "sdk"},
	markers: []string{"filter.js", "filter.ts"},
	build:   buildJavaScript,
}

func buildJavaScript(ctx context.Context, b builder) error {
	for _, program := range []string{"node", "npm"} {
		if err := need(program, "install Node.js 20 or later, with npm, from https://nodejs.org"); err != nil {
			return err
		}
	}
	script := "filter.js"
	if _, err := os.Stat(filepath.Join(b.dir, "filter.ts")); err == nil {
		if _, err := os.Stat(filepath.Join(b.dir, script)); err == nil {
			return errors.New("the project has both filter.js and filter.ts; remove one")
		}
		script = "filter.ts"
	}
	sdk, err := javaScriptSDK(b)
	if err != nil {
		return err
	}
	// npm writes this file last, so an install that was cut short is done again.
	if _, err := os.Stat(filepath.Join(sdk, "node_modules", ".package-lock.json")); err != nil {
		install := b.command(ctx, "npm", "ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error")
		install.Dir = sdk
		if err := run(install); err != nil {
			return err
		}
	}
	return run(b.command(ctx, "node", filepath.Join(sdk, "build", "main.mjs"), script, b.module))
}

// javaScriptSDK returns the folder of the project's SDK. A project that holds none borrows the embedded one.
func javaScriptSDK(b builder) (string, error) {
	sdk := filepath.Join(b.dir, "sdk")
	if _, err := os.Stat(sdk); err == nil {
		return sdk, nil
	}
	files := fstest.MapFS{}
	if err := collect(files, "sdk/javascript", "sdk"); err != nil {
		return "", err
	}
	return filepath.Join(b.scratch, "sdk"), os.CopyFS(b.scratch, files)
}
