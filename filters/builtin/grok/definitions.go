package grok

import (
	"embed"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/fileglob"
)

// maxFileBytes bounds one pattern file. All of Logstash's together take 100 KiB.
const maxFileBytes = 4 << 20

// definition is what a pattern's name stands for.
type definition struct {
	text  string
	place string // the file and line, if it comes from pattern_files
}

// definitions holds patterns by name.
type definitions map[string]definition

// builtinFiles each have the tables [ecs] and [legacy], for the values of the key "names", and [common], for both.
// A pattern is a string, or a list of strings to be joined. A name that starts with _ is a part of other patterns, and
// is kept apart in this way from the names that users choose.
//
//go:embed patterns/*.toml
var builtinFiles embed.FS

// builtinTables returns the patterns of all files, by table. The caller must not change them.
var builtinTables = sync.OnceValue(func() map[string]definitions {
	all := map[string]definitions{"common": {}, "ecs": {}, "legacy": {}}
	files, _ := fs.Glob(builtinFiles, "patterns/*") // the glob is valid
	for _, file := range files {
		var tables map[string]map[string]any
		if _, err := toml.DecodeFS(builtinFiles, file, &tables); err != nil {
			panic(err)
		}
		for table, patterns := range tables {
			for name, value := range patterns {
				all[table][name] = definition{text: join(value)}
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

// builtins returns a copy of the built-in patterns, with the field names "ecs" or "legacy".
func builtins(names string) definitions {
	known := maps.Clone(builtinTables()["common"])
	maps.Copy(known, builtinTables()[names])
	return known
}

// addFiles reads the pattern files that a path, a directory or a glob names. A later definition replaces an earlier one.
func (d definitions) addFiles(path pipeline.Path) error {
	files, err := fileglob.Expand(string(path))
	if err != nil {
		return fmt.Errorf(`%w; name a file, a directory, or a glob such as "patterns/*"`, err)
	}
	for _, file := range files {
		text, err := readText(file)
		if err != nil {
			return err
		}
		d.addLines(file, text)
	}
	return nil
}

// readText reads a file in UTF-8, or in UTF-16 with a byte order mark.
func readText(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileBytes) {
		return "", fmt.Errorf("%s is not a regular file of up to 4 MiB; name only pattern files", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxFileBytes), unicode.BOMOverride(transform.Nop)))
	return string(text), err
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// addLines reads lines that each hold a name, blanks and a pattern. Blanks after the pattern are a part of it.
func (d definitions) addLines(file, text string) {
	const blanks = " \t"
	number := 0
	for line := range strings.SplitSeq(lineEnds.Replace(text), "\n") {
		number++
		line = strings.TrimLeft(line, blanks)
		end := strings.IndexAny(line, blanks)
		if end < 0 || line[0] == '#' {
			continue
		}
		d[line[:end]] = definition{text: strings.TrimLeft(line[end:], blanks), place: fmt.Sprintf("%s:%d", file, number)}
	}
}

// unknown returns the error for a name that has no definition.
func (d definitions) unknown(name string) error {
	if _, ok := d[strings.ToUpper(name)]; ok {
		return fmt.Errorf("unknown pattern %q; did you mean %q?", name, strings.ToUpper(name))
	}
	if _, ok := builtinTables()["ecs"][name]; ok {
		return fmt.Errorf(`the pattern %q is built in only with names = "ecs"; use that, or load it with pattern_files`, name)
	}
	return fmt.Errorf("unknown pattern %q; check its spelling, add it to definitions, "+
		"or load its file with pattern_files, which reads Logstash's files as they are", name)
}
