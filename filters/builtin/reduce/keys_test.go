package reduce

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
)

func TestAMistypedGroupGetsAWarning(t *testing.T) {
	bt.WarnsOfNoKey(t, Interceptor, byMinute, `{"k":1}`)
}

func TestAGroupIsFoundByItsValueAndClearedOnlyWhole(t *testing.T) {
	s := bt.Store(t, Interceptor, "gap = '30m'\ngroup_by = 'body.k'\nfields = [{ set = 'body.v', unique = 'body.v' }]")
	_, err := s.Send(bt.At(0, `{"k":"ann","v":"x"}`), bt.At(0, `{"k":"anna","v":"[ann]"}`),
		bt.At(60*second, `{"k":"ann","v":"y"}`), bt.At(60*second, `{"k":"anna","v":"[ann]"}`))
	if err != nil {
		t.Fatal(err)
	}
	all, _ := s.Entries(nil, 100)
	for _, entry := range all {
		if !utf8.Valid(entry.Key) {
			t.Errorf("the key %q is not text", entry.Key)
		}
		for _, word := range bytes.FieldsFunc(entry.Key, func(r rune) bool { return strings.ContainsRune(":/[]", r) }) {
			if !bytes.HasPrefix(word, []byte("ann")) && s.Clear(word) > 0 {
				t.Errorf("%q has cleared a part of the state", word)
			}
		}
	}

	// It has a row, a part, a timer for each, an item and its mark.
	_, shown := s.Entries([]byte("ann"), 100)
	if cleared := s.Clear([]byte("ann")); shown != 6 || cleared != 6 {
		t.Errorf("%d entries were shown and %d cleared, want 6", shown, cleared)
	}
	if _, err := s.Send(bt.At(70*second, `{"k":"ann","v":"x"}`)); err != nil {
		t.Fatal(err)
	}
	s.CloseWindows()
	out, err := s.Send()
	var rows []string
	for _, e := range out {
		rows = append(rows, brief(t, e.Body))
	}
	if want := []string{`{"k":"anna","v":["[ann]"]} 0-60 2 gap`, `{"k":"ann","v":["x"]} 70-70 1 gap`}; err != nil || !slices.Equal(rows, want) {
		t.Errorf("got %q (%v), want %q", rows, err, want)
	}
}

func TestNoGroupsNameStartsAnother(t *testing.T) {
	long := strings.Repeat("x", 5000)
	many := slices.Repeat([]string{long[:64]}, maxColumns-1)
	var names []string
	for _, values := range [][]string{
		{"a,b", "c"}, {"a", "b,c"}, {"a"}, {"a]/part"}, {"", "a"}, {"missing", "a"}, {long}, {long + "y"},
		{string(appendHash(nil, []byte(long)))}, many, append(many, "y"),
	} {
		var name groupName
		for _, value := range values {
			if value == "missing" {
				name.add(nil)
			} else {
				name.add([]byte(value))
			}
		}
		names = append(names, name.String())
	}
	slices.Sort(names)
	for i, name := range names {
		if len(name) > maxNameBytes || i > 0 && strings.HasPrefix(name, names[i-1]) {
			t.Errorf("%q is too long, or starts with another name", name)
		}
	}
}

func TestKeysSortByTheirNumbers(t *testing.T) {
	var before []byte
	for _, n := range []int64{math.MinInt64, -10, -9, -1, 0, 9, 10, 1767268800000, math.MaxInt64} {
		key := appendOrdered(nil, n)
		if bytes.Compare(before, key) >= 0 {
			t.Errorf("%s does not sort before %s", before, key)
		}
		before = key
	}
}
