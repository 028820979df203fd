package python

import (
	"bytes"
	"slices"
	"testing"
)

func FuzzTextCrossesWithoutLoss(f *testing.F) {
	for _, seed := range []string{"", "plain", "é😀한", "\xff\x80", "\xed\xb2\x80", "\xed\xa0", "\ufffd"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var a answer
		a.tuple(2)
		a.text(text)
		a.text(text)
		var r request
		r.reset(a.data)
		first := r.text()
		second := r.value()
		if r.err != nil || !bytes.Equal(first, text) || !bytes.Equal(second, text) {
			t.Errorf("%q became %q and %q, %v", text, first, second, r.err)
		}
	})
}

// A script can write any bytes to the device.
func FuzzRequest(f *testing.F) {
	for _, seed := range []string{"", "l\x00\x00\x00\x80", "l\xfe\xff\xff\xff\x01\x00\x01\x00", "u\xff\xff\xff\x7f", "g\x00", "Ni\x01"} {
		f.Add([]byte("(\x02\x00\x00\x00" + seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var r request
		for _, read := range []func(){func() { r.value() }, func() { r.integer() }, func() { r.text() }} {
			r.reset(data)
			for range len(data) + 1 {
				read()
			}
			if r.err == nil {
				t.Errorf("%q holds more values than bytes", data)
			}
		}
	})
}

func TestImportedFiles(t *testing.T) {
	const text = "import a.b as c, d # e\n  from ..f import (\n g as h,\n i)\nx = 'import j'\n"
	got := importedFiles(text, "p/q")
	for file, want := range map[string]bool{
		"a/__init__.py": true, "a/b.py": true, "d.py": true, "p/f.py": true, "p/f/g.py": true, "p/f/i.py": true,
		"c.py": false, "e.py": false, "p/f/h.py": false, "j.py": false,
	} {
		if slices.Contains(got, file) != want {
			t.Errorf("%s should be among the files: %v; they are %q", file, want, got)
		}
	}
}
