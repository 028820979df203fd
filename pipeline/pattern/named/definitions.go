// Package named holds grok's built-in patterns, and expands references such as %{IP:client} into a regular expression
// in Ruby's syntax.
//
// Like its parent, this package is outside the compatibility promise.
package named

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
)

// Definition is what a pattern's name stands for.
type Definition struct {
	Text  string
	Place string // the file and line, if it comes from pattern_files
}

// Definitions holds patterns by name.
type Definitions map[string]Definition

// builtinFiles each have the tables [ecs] and [legacy], for the values of the key "names", and [common], for both.
// A pattern is a string, or a list of strings to be joined. A name that starts with _ is a part of other patterns, and
// is kept apart in this way from the names that users choose.
//
//go:embed patterns/*.toml
var builtinFiles embed.FS

// builtinTables returns the patterns of all files, by table. The caller must not change them.
var builtinTables = sync.OnceValue(func() map[string]Definitions {
	all := map[string]Definitions{"common": {}, "ecs": {}, "legacy": {}}
	files, _ := fs.Glob(builtinFiles, "patterns/*") // the glob is valid
	for _, file := range files {
		var tables map[string]map[string]any
		if _, err := toml.DecodeFS(builtinFiles, file, &tables); err != nil {
			panic(err)
		}
		for table, patterns := range tables {
			for name, value := range patterns {
				all[table][name] = Definition{Text: join(value)}
			}
		}
	}
	return all
})

func join(value any) string {
	if parts, ok := value.([]any); ok {
		return fmt.Sprint(parts...) // which puts no space between strings
	}
	return value.(string)
}

// Builtins returns a copy of the built-in patterns, with the field names "ecs" or "legacy".
func Builtins(names string) Definitions {
	known := maps.Clone(builtinTables()["common"])
	maps.Copy(known, builtinTables()[names])
	return known
}

// unknown returns the error for a name that has no definition.
func (d Definitions) unknown(name string) error {
	if _, ok := d[strings.ToUpper(name)]; ok {
		return fmt.Errorf("unknown pattern %q; did you mean %q?", name, strings.ToUpper(name))
	}
	if _, ok := builtinTables()["ecs"][name]; ok {
		return fmt.Errorf(`the pattern %q is built in only with names = "ecs"; use that, or load it with pattern_files`, name)
	}
	return fmt.Errorf("unknown pattern %q; check its spelling, add it to definitions, "+
		"or load its file with pattern_files, which reads Logstash's files as they are", name)
}
