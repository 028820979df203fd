package dissect

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
)

// maxKeys bounds the keys of a pattern.
const maxKeys = 1000

// The modifiers that may start a key.
const (
	plain     = ""
	skipped   = "?"
	appended  = "+"
	reference = "*" // skipped too; Elasticsearch marks the key that names an indirect one so
	indirect  = "&"
)

// key is one %{...} of a pattern.
type key struct {
	source   string // as it is written
	modifier string
	name     string
	order    int
	padded   bool
	as       field.Type

	// before is the delimiter ahead of the key, and after the one that ends its text.
	before, after []byte
}

var (
	keySyntax   = regexp.MustCompile(`%\{[^}]*\}`)
	orderSuffix = regexp.MustCompile(`/\d{1,9}$`)
)

func parseKeys(pattern string) (keys []key, err error) {
	delimiters := keySyntax.Split(pattern, -1)
	sources := keySyntax.FindAllString(pattern, -1)
	switch {
	case strings.Contains(delimiters[len(delimiters)-1], "%{"):
		return nil, errors.New("a %{ is not closed; add its }")
	case len(sources) > maxKeys:
		return nil, fmt.Errorf("it has %d keys; the limit is %d", len(sources), maxKeys)
	}
	for i, source := range sources {
		if i > 0 && delimiters[i] == "" {
			return nil, fmt.Errorf("nothing tells where %s ends and %s starts; put a delimiter between them, or use grok", sources[i-1], source)
		}
		k, err := parseKey(source)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
		k.before = []byte(delimiters[i])
		k.after = []byte(delimiters[i+1])
		keys = append(keys, k)
	}
	return keys, nil
}

func parseKey(source string) (k key, err error) {
	k.source = source
	name := source[len("%{") : len(source)-len("}")]
	if strings.Contains(name, "%{") {
		return k, errors.New("its first %{ is not closed; add its }")
	}
	k.padded = strings.Contains(name, "->")
	name = strings.Replace(name, "->", "", 1)
	if startsWithModifier(name) {
		k.modifier = name[:1]
		name = name[1:]
	}
	name, k.as, err = cutType(name)
	if suffix := orderSuffix.FindString(name); suffix != "" && k.modifier == appended {
		k.order, _ = strconv.Atoi(suffix[1:]) // it has only digits
		name = strings.TrimSuffix(name, suffix)
	}
	k.name = name
	switch {
	case startsWithModifier(name):
		return k, errors.New("a key can have only one of ?, +, * and &")
	case name == "" && k.modifier == plain:
		k.modifier = skipped
	case name == "" && k.modifier != skipped:
		return k, fmt.Errorf("it needs a name after %s", k.modifier)
	}
	return k, err
}

func startsWithModifier(name string) bool {
	return strings.IndexAny(name, skipped+appended+reference+indirect) == 0
}

// grokSyntax is a key such as %{IP:client}, which dissect would take for a name.
var grokSyntax = regexp.MustCompile(`^[A-Z][A-Z0-9_]+:`)

// cutType takes off a type, written as in grok (size:int) or as in Filebeat (size|integer).
func cutType(name string) (_ string, as field.Type, err error) {
	if i := strings.LastIndexAny(name, ":|"); i >= 0 {
		as, err = field.ParseType(name[i+1:])
		switch {
		case err == nil:
			name = name[:i]
		case name[i] == '|':
			return name, as, err
		}
	}
	if grokSyntax.MatchString(name) {
		return name, as, errors.New(`this is a grok pattern; write only the field's name, or use type = "grok"`)
	}
	return name, as, nil
}
