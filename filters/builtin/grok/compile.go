package grok

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/pipeline/pattern"
	"github.com/sluice-stream/sluice/pipeline/pattern/named"
)

// metadata starts the names that Logstash keeps out of its output. Here they are headers.
const metadata = "@metadata"

// compiled is one of the config's patterns.
type compiled struct {
	*pattern.Pattern
	expansion *named.Expansion
	captures  []capture
}

// capture is a name, and the groups that fill it.
type capture struct {
	name field.Name
	// header is the name, if its text goes to a header and not into the JSON.
	header string
	groups []group
}

type group struct {
	number int
	as     field.Type
}

func compile(text string, known named.Definitions, toHeaders bool, timeout time.Duration) (*compiled, error) {
	x, err := named.Expand(text, known)
	if err != nil {
		return nil, err
	}
	p, err := pattern.Compile(string(x.Expr), pattern.Options{Syntax: pattern.Ruby, DotAll: true, Timeout: timeout})
	if mistake, ok := errors.AsType[*pattern.SyntaxError](err); ok {
		mistake.Problem += x.Pieces[x.PieceAt(mistake.Offset)].Owner.String()
	}
	if err != nil {
		return nil, err
	}

	c := &compiled{Pattern: p, expansion: x}
	indexes := map[string]int{} // in c.captures, by name
	for number, label := range p.Names() {
		if label == "" {
			continue
		}
		written, name, as, err := parseLabel(label, known, toHeaders)
		if err != nil {
			return nil, fmt.Errorf("the capture %q: %w", written, err)
		}
		capture := newCapture(name, toHeaders)
		key := cmp.Or(capture.header, fmt.Sprintf("%q", [][]byte(name)))
		if _, seen := indexes[key]; !seen {
			indexes[key] = len(c.captures)
			c.captures = append(c.captures, capture)
		}
		groups := &c.captures[indexes[key]].groups
		*groups = append(*groups, group{number, as})
	}
	return c, nil
}

// parseLabel reads a group's name: name, name:type, PATTERN:name or PATTERN:name:type.
func parseLabel(label string, known named.Definitions, toHeaders bool) (written string, name field.Name, as field.Type, err error) {
	parts := strings.SplitN(label, ":", 3)
	if _, isPattern := known[parts[0]]; len(parts) == 3 || len(parts) == 2 && isPattern {
		parts = parts[1:]
	}
	written = strings.TrimRight(parts[0], " ?*+") // Logstash ignores these, and one of its own patterns has a stray ?
	if len(parts) == 2 {
		as, _ = field.ParseType(parts[1]) // Logstash ignores a type that it does not know, which leaves a string
	}
	if i := strings.IndexAny(written, ";,"); i >= 0 {
		if _, err := field.ParseType(strings.TrimSpace(written[i+1:])); err == nil || written[i] == ';' {
			return written, nil, as, fmt.Errorf("a type follows a colon; write %s:%s", written[:i], strings.TrimSpace(written[i+1:]))
		}
	}
	if toHeaders && !strings.HasPrefix(written, "[") {
		return written, field.Name{[]byte(written)}, as, nil // a header's name is no path
	}
	name, err = field.ParseName(written)
	return written, name, as, err
}

func newCapture(name field.Name, toHeaders bool) capture {
	if toHeaders || string(name[0]) == metadata {
		return capture{name: name, header: name.String()}
	}
	return capture{name: name}
}

func (c *compiled) makesFields() bool {
	return slices.ContainsFunc(c.captures, func(c capture) bool { return c.header == "" })
}
