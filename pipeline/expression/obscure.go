package expression

import "slices"

// inputs are the parts of an event that an expression reads.
type inputs struct {
	paths      [][]string // one with no names is the whole body
	headers    []string
	allHeaders bool
}

// Obscures reports whether the expression reads a place, and hashes, replaces or cuts out text. Writing its value to
// that place is then a way to hide what was there.
func (x *Expression) Obscures(place Place) bool {
	if !x.obscures {
		return false
	}
	if place.IsHeader() {
		return x.inputs.allHeaders || slices.Contains(x.inputs.headers, place.Header)
	}
	names := place.Path.Names()
	return slices.ContainsFunc(x.inputs.paths, func(path []string) bool {
		shared := min(len(path), len(names))
		return slices.Equal(path[:shared], names[:shared])
	})
}
