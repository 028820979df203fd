package document

import (
	"bytes"
	"iter"
)

// Names is a rough set of names, with which a search skips most members without reading their names. It holds the
// names that were put in it, and a few others. Join two with |.
type Names uint64

// AllNames holds every name.
const AllNames = ^Names(0)

// nameClass is the bit of [Names] that stands for a name.
type nameClass uint8

// escapedName is the class of every name that is written with an escape.
const escapedName nameClass = 63

// classOf takes a name with no escape.
func classOf[T string | []byte](name T) nameClass {
	if len(name) == 0 {
		return 0
	}
	mixed := nameClass(len(name))*7 + nameClass(name[0]) + nameClass(name[len(name)-1])*3
	return min(mixed%64, escapedName-1)
}

// NamesOf returns a set that holds a name, however it is written.
func NamesOf(name string) Names { return 1<<classOf(name) | 1<<escapedName }

// seek returns the first member, from the member at on, that is not removed and has one of the names, or else 0.
func (t *tree) seek(at int32, names Names) int32 {
	nodes := t.nodes
	for at != 0 {
		n := &nodes[at]
		if names>>(n.class%64)&1 != 0 && !n.removed {
			break
		}
		// Most members lie side by side. Counting lets the processor read on without waiting for each link.
		at++
		if n.next != at {
			at = n.next
		}
	}
	return at
}

// MembersAmong is like [Field.Members], but leaves out the members of an object whose names are not in a set,
// and have no dot. For an array, it needs [AllNames].
func (f Field) MembersAmong(names Names) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for at := f.firstMember(); at != 0; at = f.tree.nodes[at].next {
			n := &f.tree.nodes[at]
			wanted := names>>(n.class%64)&1 != 0 || bytes.IndexByte(n.name.of(f.event.Data()), '.') >= 0
			if wanted && !n.removed && !yield(f.other(at)) {
				return
			}
		}
	}
}

// Member returns an object's member of this name.
func (f Field) Member(name string) Field {
	if f.Kind() != Object {
		return Field{}
	}
	last, _ := f.lastNamed(name)
	return last
}

// lastNamed returns an object's last member of this name, and whether there are earlier ones.
func (f Field) lastNamed(name string) (last Field, repeated bool) {
	t := f.tree
	names := NamesOf(name)
	for at := t.seek(f.firstMember(), names); at != 0; at = t.seek(t.nodes[at].next, names) {
		if member := f.other(at); string(member.Name()) == name {
			repeated = last.Exists()
			last = member
		}
	}
	return last, repeated
}
