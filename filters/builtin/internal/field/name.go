package field

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/pipeline/format/document"
)

// Name is the path of a field that a parser makes, as [Object.Add] takes it.
type Name [][]byte

// ParseName reads a path such as user.id or [user][id].
func ParseName(text string) (name Name, err error) {
	path, err := document.ParsePath(text)
	for _, part := range path.Names() {
		name = append(name, []byte(part))
	}
	return name, err
}

// Equal reports whether two names lead to the same field, however they were written.
func (n Name) Equal(other Name) bool { return slices.EqualFunc(n, other, bytes.Equal) }

func (n Name) String() string { return string(bytes.Join(n, []byte("."))) }

// CheckNesting returns an error if one name leads into the field that the other names.
func CheckNesting(a, b Name) error {
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(a) < len(b) && a.Equal(b[:len(a)]) {
		return fmt.Errorf("%q would be both a value and the object that holds %q; rename one of them", a, b)
	}
	return nil
}
