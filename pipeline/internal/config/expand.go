package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// variable also matches a default that is never closed, or each of many would be followed to the end of the text.
var variable = regexp.MustCompile(`\$\$\{|\$\{[A-Za-z_]\w*(:-[^}]*\}?|\})`)

type unsetError string

func (name unsetError) Error() string {
	return fmt.Sprintf("the environment variable %s is not set; set it, give a default as in ${%[1]s:-value}, "+
		"or write $${%[1]s} to keep the text", string(name))
}

// expand replaces ${VAR} and ${VAR:-default} from the environment; $${ stands for ${. What a variable holds
// stays text: it is not expanded again, and cannot add keys.
func (d *document) expand(text string) (string, error) {
	if d.literal {
		return text, nil
	}
	var err error
	text = variable.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$${" {
			return "${"
		}
		if !strings.HasSuffix(match, "}") {
			return match
		}
		name, fallback, hasFallback := strings.Cut(match[2:len(match)-1], ":-")
		value, set := d.lookupEnv(name)
		switch {
		case hasFallback && value == "":
			return fallback
		case !set && d.offline != nil:
			d.standIns = append(d.standIns, "${"+name+"}")
			return standIn
		case !set && err == nil:
			err = unsetError(name)
		case !d.grow(len(value)):
			return ""
		}
		return value
	})
	return text, err
}

// expandAll returns a copy of a TOML value with every string expanded. If readSecret is set, it gives the text
// that stands for each { file = "path" }.
func (d *document) expandAll(value any, readSecret func(file any) string) (any, error) {
	var errs []error
	var walk func(any) any
	walk = func(value any) any {
		list := []any{}
		switch value := value.(type) {
		case string:
			text, err := d.expand(value)
			errs = append(errs, err)
			return text
		case map[string]any:
			if readSecret != nil && isSecretFile(value) {
				return readSecret(value)
			}
			table := map[string]any{}
			for key, item := range value {
				table[key] = walk(item)
			}
			return table
		case []any:
			for _, item := range value {
				list = append(list, walk(item))
			}
		case []map[string]any:
			for _, item := range value {
				list = append(list, walk(item))
			}
		default:
			return value
		}
		return list
	}
	return walk(value), errors.Join(errs...)
}
