package document

import (
	"bytes"
	"slices"
)

// maxScannedPairs is the product of two objects' sizes above which a map of names is quicker than scanning.
const maxScannedPairs = 1024

// Merge adds the members of an object, which is valid JSON, to the field's object. Where both have an object of one
// name, those are merged in turn, down to [MaxPathDepth]. Where both have any other value, and the old one is not null,
// it calls clash to decide, as [KeepBoth] does.
func (f Field) Merge(object Value, clash func(old Field, value Value)) {
	stored, ok := f.store(object)
	if !ok {
		return
	}
	// The new members are indexed under a root of their own, and then moved over without being copied again.
	f.tree.nodes = append(f.tree.nodes, node{value: stored})
	f.merge(f.other(int32(len(f.tree.nodes)-1)), clash, 1)
}

func (f Field) merge(from Field, clash func(Field, Value), depth int) {
	last := f.lastMember() // indexes f first, so that its own nodes come before those of from
	find := f.finder(from)
	for member := range from.Members() {
		old := find.member(f, member.Name())
		switch {
		case !old.Exists():
			last = f.link(last, member.node()).at
			find.add(f.other(last))
		case old.Kind() == Null, old.at > member.at: // the second is a name that the new object itself repeats
			old.Replace(member.Value())
		case old.Kind() == Object && member.Kind() == Object && depth < MaxPathDepth:
			old.merge(member, clash, depth+1)
		default:
			clash(old, member.Value())
		}
	}
}

// finder finds an object's members by name. A nil one scans.
type finder map[string]int32

// finder returns what suits a search for all of another object's names.
func (f Field) finder(other Field) finder {
	_, own := f.element(notIndex)
	_, sought := other.element(notIndex)
	if (own+sought)*sought <= maxScannedPairs {
		return nil
	}
	names := make(finder, own+sought)
	for member := range f.Members() {
		names.add(member)
	}
	return names
}

func (names finder) add(member Field) {
	if names != nil {
		names[string(member.Name())] = member.at
	}
}

func (names finder) member(of Field, name []byte) Field {
	if names == nil {
		return of.Member(string(name))
	}
	return of.other(names[string(name)])
}

// KeepBoth makes a field an array of its old value and a new one, as Logstash does. If either is an array, its elements
// take its place. Nothing changes if the new value is null, or the same as the old.
func KeepBoth(old Field, value Value) {
	if value.Kind() != Null {
		setBoth(old, old.Value(), value)
	}
}

// KeepBothBefore is like [KeepBoth], but puts the value first.
func KeepBothBefore(old Field, value Value) {
	if value.Kind() != Null {
		setBoth(old, value, old.Value())
	}
}

func setBoth(old Field, a, b Value) {
	if slices.Equal(a, b) {
		return
	}
	first := elementsOf(a)
	second := elementsOf(b)
	t := old.tree
	t.scratch = append(t.scratch[:0], '[')
	t.scratch = append(t.scratch, first...)
	if len(first) > 0 && len(second) > 0 {
		t.scratch = append(t.scratch, ',')
	}
	t.scratch = append(t.scratch, second...)
	t.scratch = append(t.scratch, ']')
	old.Replace(t.scratch)
}

// elementsOf returns the text between the brackets of an array, and any other value as it is.
func elementsOf(value Value) []byte {
	if value.Kind() != Array {
		return value
	}
	return bytes.TrimSpace(value[1 : len(value)-1])
}
