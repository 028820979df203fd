package onestep

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
)

// Check returns the findings in a Go file or in the Go files of a folder. A pattern that ends in "/..." includes the
// folders below it. Generated files are skipped.
func Check(pattern string) ([]Finding, error) {
	root, recursive := strings.CutSuffix(pattern, "/...")
	var findings []Finding
	fset := token.NewFileSet()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			foreign := strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"
			if path != root && (!recursive || foreign) {
				return filepath.SkipDir
			}
			return nil
		}
		if filepath.Ext(path) != ".go" {
			return nil
		}
		file, err := parser.ParseFile(fset, path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		if !ast.IsGenerated(file) {
			findings = append(findings, CheckFile(fset, file)...)
		}
		return nil
	})
	return findings, err
}
