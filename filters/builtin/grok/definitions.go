package grok

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/fileglob"
	"github.com/sluice-stream/sluice/pipeline/pattern/named"
)

// maxFileBytes bounds one pattern file. All of Logstash's together take 100 KiB.
const maxFileBytes = 4 << 20

// addFiles reads the pattern files that a path, a directory or a glob names. A later definition replaces an earlier one.
func addFiles(d named.Definitions, path pipeline.Path) error {
	files, err := fileglob.Expand(string(path))
	if err != nil {
		return fmt.Errorf(`%w; name a file, a directory, or a glob such as "patterns/*"`, err)
	}
	for _, file := range files {
		text, err := readText(file)
		if err != nil {
			return err
		}
		addLines(d, file, text)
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
func addLines(d named.Definitions, file, text string) {
	const blanks = " \t"
	number := 0
	for line := range strings.SplitSeq(lineEnds.Replace(text), "\n") {
		number++
		line = strings.TrimLeft(line, blanks)
		end := strings.IndexAny(line, blanks)
		if end < 0 || line[0] == '#' {
			continue
		}
		d[line[:end]] = named.Definition{Text: strings.TrimLeft(line[end:], blanks), Place: fmt.Sprintf("%s:%d", file, number)}
	}
}
