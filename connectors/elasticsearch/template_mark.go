package elasticsearch

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// markKey is where a template's _meta holds the fingerprint of what the sink installed. A template whose content no
// longer matches its mark has been changed by someone else.
const markKey = "sluice_fingerprint"

// marked returns a template as JSON, with its mark.
func marked(template object) ([]byte, error) {
	meta := object{}
	given, _ := template["_meta"].(object)
	maps.Copy(meta, given)
	meta[markKey] = fingerprint(template)
	template = maps.Clone(template)
	template["_meta"] = meta
	return json.Marshal(template)
}

// isOurs reports whether a stored template is as a sink left it.
func isOurs(stored object) bool {
	meta, _ := stored["_meta"].(object)
	return meta[markKey] == fingerprint(stored)
}

// notContent matches the lines of [flatten] that are the mark, or that the server adds by itself.
var notContent = regexp.MustCompile(`^(_meta\.` + markKey + `=|(created|modified)_date|data_stream\..*=false$)`)

// fingerprint is the same for a template as it was sent and as the server returns it. The server nests settings under
// "index", makes strings of their values, and adds empty lists and defaults.
func fingerprint(template object) string {
	lines := slices.DeleteFunc(flatten(nil, "", template), notContent.MatchString)
	for i, line := range lines {
		if setting, ok := strings.CutPrefix(line, "template.settings.index."); ok {
			lines[i] = "template.settings." + setting
		}
	}
	if template["data_stream"] != nil { // it counts even when it is empty
		lines = append(lines, "data_stream")
	}
	slices.Sort(lines)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(lines, "\n"))))
}

// flatten appends a line such as a.b=1 for each plain value. The first element of a list has the list's own path, since
// the server takes a single value for a list of one.
func flatten(lines []string, path string, value any) []string {
	switch value := value.(type) {
	case nil:
	case object:
		for name, member := range value {
			lines = flatten(lines, strings.TrimPrefix(path+"."+name, "."), member)
		}
	case []any:
		for i, element := range value {
			elementPath := path
			if i > 0 {
				elementPath = fmt.Sprintf("%s[%d]", path, i)
			}
			lines = flatten(lines, elementPath, element)
		}
	default:
		lines = append(lines, fmt.Sprintf("%s=%v", path, value))
	}
	return lines
}
