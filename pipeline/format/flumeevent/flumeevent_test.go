package flumeevent

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

const golden = "\x04" + "\x08host\x06web" + "\x02e\x00" + "\x00" + "\x0ahello"

func text(e Event) string {
	var s strings.Builder
	for name, value := range e.Headers() {
		s.WriteString(string(name) + "=" + string(value) + " ")
	}
	return s.String() + string(e.Body)
}

func TestAppend(t *testing.T) {
	b := pipeline.NewBatch()
	e := b.Add([]byte("hello"))
	e.SetHeader("host", []byte("web"))
	e.SetHeader("e", nil)
	if got := Append(nil, e, nil); string(got) != golden {
		t.Errorf("got %q", got)
	}
	if got := Append([]byte("x"), e, func([]byte) bool { return true }); string(got) != "x\x00\x0ahello" {
		t.Errorf("without headers: got %q", got)
	}
	if got := Append(nil, b.Add(nil), nil); string(got) != "\x00\x00" {
		t.Errorf("missing body: got %q", got)
	}
}

func TestParse(t *testing.T) {
	for _, data := range []string{
		golden,
		"\x02\x08host\x06web" + "\x02\x02e\x00" + "\x00\x0ahello", // two blocks
		"\x03\x18\x08host\x06web\x02e\x00" + "\x00\x0ahello",      // a block with its size
	} {
		if e, err := Parse([]byte(data)); err != nil || text(e) != "host=web e= hello" {
			t.Errorf("%q: got %q, %v", data, text(e), err)
		}
	}
	if e, rest, err := Cut([]byte("\x00\x00next")); err != nil || e.Body == nil || string(rest) != "next" {
		t.Errorf("got %v, %q, %v", e, rest, err)
	}
}

func TestParseRefuses(t *testing.T) {
	long := func(n int64) string { return string(binary.AppendVarint(nil, n)) }
	cases := map[string]error{
		golden + "x":                 errTrailing,
		"\x00" + long(-1):            errDamaged,
		"\x00" + long(math.MaxInt64): errDamaged,
		strings.Repeat("\xff", 11):   errDamaged,
		long(math.MaxInt64):          errDamaged,
		long(math.MinInt64):          errDamaged,
		strings.Repeat("\x02\x00\x00", pipeline.MaxHeaders+1) + "\x00\x00": errHeaders,
	}
	for n := range len(golden) {
		cases[golden[:n]] = errDamaged
	}
	for data, want := range cases {
		if _, err := Parse([]byte(data)); !errors.Is(err, want) {
			t.Errorf("%.40q: got %v, want %v", data, err, want)
		}
	}
}

func TestNothingIsAllocatedPerEvent(t *testing.T) {
	data := []byte(golden)
	buffer := make([]byte, 0, 100)
	b := pipeline.NewBatch()
	allocations := testing.AllocsPerRun(1000, func() {
		e, _ := Parse(data)
		buffer = Append(buffer[:0], e.AddTo(b), nil)
	})
	if allocations != 0 || string(buffer) != golden {
		t.Errorf("%v allocations to get %q", allocations, buffer)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(golden))
	f.Add([]byte("\x03\x18\x08host\x06web\x02e\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := Parse(data)
		if err != nil {
			return
		}
		b := pipeline.NewBatch()
		defer b.Release()
		encoded := Append(nil, first.AddTo(b), nil)
		second, err := Parse(encoded)
		if err != nil || !bytes.Equal(first.Body, second.Body) || !bytes.Equal(encoded, Append(nil, second.AddTo(b), nil)) {
			t.Errorf("%q came back as %q, %v", text(first), text(second), err)
		}
	})
}
