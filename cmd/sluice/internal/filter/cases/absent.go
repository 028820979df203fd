package cases

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// hasField reports whether a valid JSON value has a field in any spelling: within arrays, under a name that is
// repeated, or with dots for nesting, as Elasticsearch reads them. path has the field's names, joined by dots.
func hasField(value []byte, path string) bool {
	start := jsonscan.SkipSpace(value, 0)
	isArray := value[start] == '['
	if !isArray && value[start] != '{' {
		return false
	}
	members := jsonscan.Open(value, start, jsonscan.MaxDepth)
	for i := 0; members.Next(); i++ {
		name := strconv.Itoa(i)
		if !isArray {
			unescaped, _ := jsonscan.AppendUnescape(nil, members.Name())
			name = string(unescaped)
		}
		if name == path || strings.HasPrefix(name, path+".") {
			return true
		}
		if rest, ok := strings.CutPrefix(path, name+"."); ok && hasField(members.Value(), rest) {
			return true
		}
		if isArray && !startsWithIndex(path) && hasField(members.Value(), path) {
			return true
		}
	}
	_, err := members.End()
	return err != nil // what is too deep to read may hold it
}

func startsWithIndex(path string) bool {
	first, _, _ := strings.Cut(path, ".")
	return isIndex(first)
}

func isIndex(name string) bool {
	_, err := strconv.ParseUint(name, 10, 31)
	return err == nil
}

// hasFieldInBrokenJSON reports whether a string of a decoded body is broken JSON with the last of a field's names.
// A sink stores a line that was cut as such a string.
func hasFieldInBrokenJSON(body any, names []string) bool {
	names = slices.DeleteFunc(slices.Clone(names), isIndex)
	if len(names) == 0 {
		return false
	}
	last := names[len(names)-1]
	return slices.ContainsFunc(appendStrings(nil, body), func(text string) bool {
		text = strings.TrimSpace(strings.TrimPrefix(text, format.BOM))
		opens := strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[{")
		named := strings.Contains(text, `"`+last+`"`) || strings.Contains(text, "."+last+`"`) || strings.Contains(text, `"`+last+".")
		return opens && named && !json.Valid([]byte(text))
	})
}
