package dissect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
	"github.com/sluice-stream/sluice/pipeline/format/document"
)

// pattern is the keys that cut a text, and the fields that are made of the pieces.
type pattern struct {
	keys    []key
	outputs []*output
}

// output is a field that a pattern makes.
type output struct {
	name field.Name
	as   field.Type
	// parts are the keys whose texts are joined to make the value.
	parts []int
	// continues is the field of the body whose text comes before the parts, if the event has it.
	continues *document.Path
	// nameFrom replaces name for an indirect key.
	nameFrom *nameSource
}

// nameSource is what gives an indirect key its name: the texts of other keys, or else a field of the body.
type nameSource struct {
	parts []int
	path  document.Path
}

func (p *parser) compile(text string) (*pattern, error) {
	if text == "" {
		return nil, errors.New("it is empty")
	}
	keys, err := parseKeys(text)
	if err != nil {
		return nil, err
	}
	compiled := &pattern{keys: keys}
	for i, k := range keys {
		if err := compiled.addOutput(i); err != nil {
			return nil, fmt.Errorf("%s: %w", k.source, err)
		}
	}
	if len(compiled.outputs) == 0 {
		return nil, errors.New("it makes no field; name a part, as in %{message}")
	}
	for _, o := range compiled.outputs {
		compiled.sortParts(o)
		if !p.WholeBody() && p.ToField == "" && keys[o.parts[0]].modifier == appended {
			path, _ := document.ParsePath(keys[o.parts[0]].name) // addOutput has checked it
			o.continues = &path
		}
	}
	return compiled, compiled.resolveNames(!p.WholeBody())
}

// addOutput gives key i an output, or joins it to the one that it is appended to.
func (p *pattern) addOutput(i int) error {
	k := p.keys[i]
	switch k.modifier {
	case skipped, reference:
		return nil
	case indirect:
		p.outputs = append(p.outputs, &output{as: k.as, parts: []int{i}, nameFrom: &nameSource{}})
		return nil
	}
	name, err := field.ParseName(k.name)
	if err != nil {
		return err
	}
	for _, o := range slices.Backward(p.outputs) {
		if o.nameFrom != nil {
			continue
		}
		if err := field.CheckNesting(o.name, name); err != nil {
			return err
		}
		if o.name.Equal(name) && (k.modifier == appended || !slices.ContainsFunc(o.parts, p.isPlain)) {
			o.parts = append(o.parts, i)
			o.as = cmp.Or(k.as, o.as)
			return nil
		}
	}
	p.outputs = append(p.outputs, &output{name: name, as: k.as, parts: []int{i}})
	return nil
}

func (p *pattern) isPlain(i int) bool { return p.keys[i].modifier == plain }

// sortParts puts the plain key first, and the appended ones in their order.
func (p *pattern) sortParts(o *output) {
	rank := func(i int) int {
		if p.isPlain(i) {
			return -1
		}
		return p.keys[i].order
	}
	slices.SortStableFunc(o.parts, func(a, b int) int { return rank(a) - rank(b) })
}

// resolveNames finds what names each indirect key.
func (p *pattern) resolveNames(bodyHasFields bool) (err error) {
	for _, k := range p.keys {
		uses := func(other key) bool { return other.modifier == indirect && other.name == k.name }
		if k.modifier == reference && !slices.ContainsFunc(p.keys, uses) {
			return fmt.Errorf("%s names a field that has no value; add %%{&%s}", k.source, k.name)
		}
	}
	for _, o := range p.outputs {
		if o.nameFrom == nil {
			continue
		}
		k := p.keys[o.parts[0]]
		o.nameFrom.parts = p.partsNamed(k.name, o.parts[0])
		if o.nameFrom.parts != nil {
			continue
		}
		if !bodyHasFields {
			return fmt.Errorf("nothing gives %s its name; add %%{*%s}", k.source, k.name)
		}
		o.nameFrom.path, err = document.ParsePath(k.name)
		if err != nil {
			return fmt.Errorf("%s: %w", k.source, err)
		}
	}
	return nil
}

// partsNamed returns the keys that make up the text of a name, or nil. Of several, it prefers the last before key i.
func (p *pattern) partsNamed(name string, i int) []int {
	found := -1
	for j, k := range p.keys {
		if k.name == name && k.modifier != indirect && (found < 0 || j < i) {
			found = j
		}
	}
	if found < 0 {
		return nil
	}
	for _, o := range p.outputs {
		if slices.Contains(o.parts, found) {
			return o.parts
		}
	}
	return []int{found}
}
