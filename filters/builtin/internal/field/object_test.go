package field

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
)

// build makes an object of pairs such as a.b=1.
func build(o *Object, pairs ...string) (string, error) {
	o.Reset()
	for _, pair := range pairs {
		path, text, _ := strings.Cut(pair, "=")
		o.Add([]byte(text), Int, bytes.Split([]byte(path), []byte("."))...)
	}
	text, err := o.JSON()
	return string(text), err
}

func TestAnObjectKeepsEveryValue(t *testing.T) {
	o := NewObject()
	for pairs, want := range map[string]string{
		"":                `{}`,
		"b=1 a=2 b=3 b=1": `{"b":[1,3,1],"a":2}`,
		"a.x=1 x=2 a.y=3": `{"a":{"x":1,"y":3},"x":2}`,
		"a.x=1 a=2":       `{"a":[2,{"x":1}]}`,
		"\xe4=1 \xf6=2":   "{\"\uFFFD\":[1,2]}",
	} {
		if got, err := build(o, strings.Fields(pairs)...); got != want || err != nil {
			t.Errorf("%q: got %s, %v; want %s", pairs, got, err, want)
		}
	}
}

func TestAValueOfTheWrongTypeNamesItsField(t *testing.T) {
	if _, err := build(NewObject(), "a.b=x", "c=1"); fmt.Sprint(err) != `the field "a.b" is not a valid int` {
		t.Errorf("got %v", err)
	}
}

func TestWideObjectsUpToTheLimit(t *testing.T) {
	o := NewObject()
	for _, width := range []int{MaxFields / 2, 100, 100} {
		var pairs, members []string
		for i := range width {
			pairs = append(pairs, fmt.Sprintf("k%d=%[1]d", i))
			members = append(members, fmt.Sprintf(`"k%d":[%[1]d,%[1]d]`, i))
		}
		got, err := build(o, append(pairs, pairs...)...)
		if got != "{"+strings.Join(members, ",")+"}" {
			t.Errorf("%d names: got %.100s, %v", width, got, err)
		}
	}
	if _, err := build(o, strings.Fields(strings.Repeat("a=1 ", MaxFields+1))...); !errors.Is(err, ErrTooManyFields) {
		t.Errorf("got %v", err)
	}
}
