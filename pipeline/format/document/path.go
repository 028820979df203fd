package document

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MaxPathDepth bounds the names in a path.
const MaxPathDepth = 100

// maxPadding bounds the nulls that are added to an array so that it reaches an index.
const maxPadding = 100_000

// Path leads from a field to one within it. It has no wildcards. The zero value leads to the field itself.
type Path struct {
	text     string
	segments []segment
	// firstIsOptional is set by [Path.WithOptionalFirst].
	firstIsOptional bool
}

// segment is one name of a path. In an array, a name that is a number is an index.
type segment struct {
	name  string
	index int    // or notIndex, or afterLast
	label []byte // the name in quotes, with a colon
	isKey bool   // see [Path.WithKey]
}

const (
	notIndex = -2
	// afterLast is the index of the name "-1". It finds nothing, and setting it adds an element.
	afterLast = -1
)

var bracketed = regexp.MustCompile(`^(\[[^\[\]]*\])+$`)

// ParsePath reads a path such as user.id, in which `\.` is a dot within a name. It also reads Logstash's [user][id].
func ParsePath(text string) (Path, error) {
	var names []string
	if bracketed.MatchString(text) {
		names = strings.Split(text[1:len(text)-1], "][")
	} else {
		for name := range strings.SplitSeq(strings.ReplaceAll(text, `\.`, "\x00"), ".") {
			names = append(names, strings.ReplaceAll(name, "\x00", "."))
		}
	}
	if slices.Contains(names, "") {
		return Path{}, fmt.Errorf(`the path %q has an empty name; write it like "user.id"`, text)
	}
	if len(names) > MaxPathDepth {
		return Path{}, fmt.Errorf("the path has %d names; the limit is %d", len(names), MaxPathDepth)
	}
	path := PathOf(names...)
	path.text = text
	return path, nil
}

// PathOf returns the path with these names.
func PathOf(names ...string) Path {
	var path Path
	var escaped []string
	for _, name := range names {
		path.segments = append(path.segments, segment{name: name, index: indexOf(name), label: appendLabel(nil, []byte(name))})
		escaped = append(escaped, strings.ReplaceAll(name, ".", `\.`))
	}
	path.text = strings.Join(escaped, ".")
	return path
}

func indexOf(name string) int {
	if name == "-1" {
		return afterLast
	}
	index, err := strconv.ParseUint(name, 10, 64)
	if err != nil || index > math.MaxInt {
		return notIndex
	}
	return int(index)
}

// UnmarshalText lets a path be a config's value. An empty text is the zero path.
func (p *Path) UnmarshalText(text []byte) (err error) {
	*p = Path{}
	if len(text) > 0 {
		*p, err = ParsePath(string(text))
	}
	return err
}

// String returns the path as it was written.
func (p Path) String() string { return p.text }

// IsZero reports whether the path has no names.
func (p Path) IsZero() bool { return len(p.segments) == 0 }

// Names returns the names on the path.
func (p Path) Names() (names []string) {
	for _, s := range p.segments {
		names = append(names, s.name)
	}
	return names
}

// WithKey returns a path for which [Field.Set] makes an object to hold name i, even if that name is a number.
func (p Path) WithKey(i int) Path {
	p.segments = slices.Clone(p.segments)
	p.segments[i].isKey = true
	return p
}

// WithOptionalFirst returns a path that skips its first name, in a document that has no member of that name.
func (p Path) WithOptionalFirst() Path {
	p.firstIsOptional = len(p.segments) > 1
	return p
}

func (f Field) segmentsOf(path Path) []segment {
	if path.firstIsOptional && !f.Member(path.segments[0].name).Exists() {
		return path.segments[1:]
	}
	return path.segments
}

// Find returns the field that a path leads to.
func (f Field) Find(path Path) Field {
	for _, s := range f.segmentsOf(path) {
		f = f.child(s)
	}
	return f
}

func (f Field) child(s segment) Field {
	var found Field
	switch f.Kind() {
	case Object:
		found, _ = f.lastNamed(s.name)
	case Array:
		found, _ = f.element(s.index)
	default:
	}
	return found
}

// Set gives the field that a path leads to a value, and returns the field.
//
// It makes the objects that the path needs, or arrays where a name is an index. It fails if any other value but null is
// in the way, so that nothing is lost unasked. Earlier members of the same name go, since they would keep the old value.
func (f Field) Set(path Path, value Value) (Field, error) {
	path.segments = f.segmentsOf(path)
	for i, s := range path.segments {
		if f.Kind() == Null {
			f.Replace(emptyFor(s))
		}
		if next := f.onlyChild(s); next.Exists() {
			f = next
			continue
		}
		last := i == len(path.segments)-1
		initial := value
		if !last {
			initial = emptyFor(path.segments[i+1])
		}
		f = f.create(s, initial)
		if !f.Exists() {
			return f, fmt.Errorf("the body has no place for the field %s", path)
		}
		if last {
			return f, nil
		}
	}
	f.Replace(value)
	return f, nil
}

var (
	emptyObject = Value("{}")
	emptyArray  = Value("[]")
	null        = Value("null")
)

// emptyFor returns an empty container of the kind that a segment looks into.
func emptyFor(s segment) Value {
	if s.index == notIndex || s.isKey {
		return emptyObject
	}
	return emptyArray
}

// create adds the member or element that a segment names. It returns a missing field if there can be none.
func (f Field) create(s segment, value Value) Field {
	if f.Kind() == Object {
		return f.addAfter(f.lastMember(), s.label, value)
	}
	_, length := f.element(s.index)
	padding := max(s.index-length, 0)
	if f.Kind() != Array || s.index == notIndex || padding > maxPadding {
		return Field{}
	}
	last := f.lastMember()
	for range padding {
		last = f.addAfter(last, nil, null).at
	}
	return f.addAfter(last, nil, value)
}

// Remove deletes the field that a path leads to, and reports whether there was one. The path must have a name.
func (f Field) Remove(path Path) bool {
	f = f.FindToEdit(path)
	if f.Exists() {
		f.Delete()
	}
	return f.Exists()
}

// FindToEdit is like [Field.Find], but deletes the earlier members that repeat a name on the path. They would keep an
// old value, which would show again once the field is renamed or deleted.
func (f Field) FindToEdit(path Path) Field {
	for _, s := range f.segmentsOf(path) {
		f = f.onlyChild(s)
	}
	return f
}

// onlyChild is like child, but deletes the earlier members of the same name.
func (f Field) onlyChild(s segment) Field {
	if f.Kind() != Object {
		return f.child(s)
	}
	last, repeated := f.lastNamed(s.name)
	if !repeated {
		return last
	}
	for member := range f.Members() {
		if member != last && string(member.Name()) == s.name {
			member.Delete()
		}
	}
	return last
}
