package grok

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice-stream/sluice/filters/builtin/internal/regex"
	"github.com/sluice-stream/sluice/pipeline/format/document"
	"github.com/sluice-stream/sluice/pipeline/format/jsonscan"
)

// capture is a name that a pattern fills, from the first of its groups that has any text.
type capture struct {
	label
	groups []int
}

func (c *capture) text(text []byte, match []int) []byte {
	for _, group := range c.groups {
		if value := regex.Group(text, match, group); len(value) > 0 {
			return value
		}
	}
	return nil
}

// kinds maps the types that a pattern may name to those of JSON.
var kinds = map[string]string{
	"": "string", "string": "string", "keyword": "string", "int": "int", "integer": "int", "long": "int",
	"float": "float", "double": "float", "bool": "bool", "boolean": "bool",
}

func (c *capture) appendJSON(out, value []byte) ([]byte, error) {
	switch c.kind {
	case "int":
		if n, err := strconv.ParseInt(string(value), 10, 64); err == nil {
			return strconv.AppendInt(out, n, 10), nil
		}
	case "float":
		if f, err := strconv.ParseFloat(string(value), 64); err == nil && !math.IsInf(f, 0) && !math.IsNaN(f) {
			return strconv.AppendFloat(out, f, 'f', -1, 64), nil
		}
	case "bool":
		if b, err := strconv.ParseBool(string(value)); err == nil {
			return strconv.AppendBool(out, b), nil
		}
	default:
		if utf8.Valid(value) {
			return jsonscan.AppendQuote(out, value), nil
		}
		return out, fmt.Errorf("the capture %q is not UTF-8, which JSON needs", c.name)
	}
	return out, fmt.Errorf("the capture %q is not a valid %s", c.name, c.kind)
}

// node is a member of the JSON that a pattern makes: a capture, or else an object.
type node struct {
	key     string // quoted, with its colon
	capture *capture
	members []*node
}

func (n *node) add(c *capture) error {
	path, err := document.ParsePath(c.name)
	if err != nil {
		return err
	}
	names := path.Names()
	for depth, name := range names {
		key := string(jsonscan.AppendQuote(nil, []byte(name))) + ":"
		i := slices.IndexFunc(n.members, func(m *node) bool { return m.key == key })
		if i < 0 {
			i = len(n.members)
			n.members = append(n.members, &node{key: key})
		} else if n.members[i].capture != nil || depth == len(names)-1 {
			return fmt.Errorf("%q would be both a value and an object; rename one of the captures", strings.Join(names[:depth+1], "."))
		}
		n = n.members[i]
	}
	n.capture = c
	return nil
}

// appendJSON appends nothing for a node with no text in it.
func (n *node) appendJSON(out, text []byte, match []int) (_ []byte, err error) {
	if n.capture != nil {
		if value := n.capture.text(text, match); value != nil {
			return n.capture.appendJSON(out, value)
		}
		return out, nil
	}
	separator := byte('{')
	for _, m := range n.members {
		start := len(out)
		out = append(out, separator)
		out = append(out, m.key...)
		empty := len(out)
		if out, err = m.appendJSON(out, text, match); err != nil {
			return out, err
		}
		if len(out) == empty {
			out = out[:start]
		} else {
			separator = ','
		}
	}
	if separator == ',' {
		out = append(out, '}')
	}
	return out, nil
}
