package csvscan

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
)

var commas = Dialect{Separator: ",", Quote: '"'}

func cellsOf(r *Record) (cells []string) {
	for i := range r.Len() {
		cells = append(cells, string(r.Cell(i)))
	}
	return cells
}

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		dialect Dialect
		text    string
		want    []string
		err     error
	}{
		{commas, `a,,"b, ""c""",`, []string{"a", "", `b, "c"`, ""}, nil},
		{commas, `5" nail, x , "y" ,z`, []string{`5" nail`, " x ", "y", "z"}, nil},
		{Dialect{",", '"', true}, ` a ," b "`, []string{"a", " b "}, nil},
		{Dialect{"\t", 0, false}, "\"a\t\tb", []string{`"a`, "", "b"}, nil},
		{Dialect{" ", '\'', false}, `a  'b c'`, []string{"a", "", "b c"}, nil},
		{Dialect{"||", '"', false}, `a|b||"c"||d`, []string{"a|b", "c", "d"}, nil},
		{commas, `a,"b`, nil, ErrOpenQuote},
		{commas, `a,"b"c`, nil, ErrStrayQuote},
		{commas, strings.Repeat(",", MaxCells), nil, ErrTooManyCells},
	} {
		r := Record{Dialect: c.dialect}
		err := r.Split([]byte(c.text))
		if !errors.Is(err, c.err) || err == nil && !slices.Equal(cellsOf(&r), c.want) {
			t.Errorf("%.40q gave %.10q and %v, want %q and %v", c.text, cellsOf(&r), err, c.want, c.err)
		}
	}
}

func TestEveryCellGetsANameOfItsOwn(t *testing.T) {
	columns := NewColumns([]string{"id", "", "id", "id_2", "column6"})
	for text, want := range map[string]string{
		"1,2":            `{"id":"1","column2":"2"}`,
		"1,2,3,4,,,":     `{"id":"1","column2":"2","id_3":"3","id_2":"4","column6":""}`,
		"1,2,3,4,5,\xff": `{"id":"1","column2":"2","id_3":"3","id_2":"4","column6":"5","column6_2":"` + "\uFFFD" + `"}`,
	} {
		r := Record{Dialect: commas}
		if err := r.Split([]byte(text)); err != nil {
			t.Fatal(err)
		}
		if got := string(columns.AppendObject(nil, &r)); got != want {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
}

func TestFindLayout(t *testing.T) {
	for _, c := range []struct {
		text, separator string
		header          int
	}{
		{"a,b\n1,2", ",", 0},
		{"a;b\n1,5;2,5\n3,5;4,5", ";", 0},
		{"a\tb\nx, y\tz", "\t", 0},
		{"a,b\nx;y;z,1\nu;v;w,2", ",", 0},
		{"sep=:\na:b\n1,2:3", ":", 1},
		{"Sales\n\na,b\n1,2", ",", 2},
		{"Sales,,\n,,\na,b,c\n1,2,3", ",", 2},
		{"\"Sales\" report\na,b\n1,2", ",", 1},
		{"Sales, north\na;b;c\n1;2;3", ";", 1},
		{"Exported,2026-01-02\nBy,ann\na,b,c\nx,y,z", ",", 2},
		{"a,b\n1,2,3\n4,5,6", ",", 0},
		{"a,b\nx,y,z\nu,v,w", ",", 0},
		{"a,b,c\nx,y\nu,v", ",", 0},
		{"a,b,\nx,y,z\n1,2,3", ",", 0},
		{"Who,,What,\na,b,c,d\n1,2,3,4", ",", 1},
		{",a\n0,x", ",", 0},
		{"name\nAnn\nDoe, J.\nBob\nEve", ",", 0},
		{"a,b\n1,\"x;y\nz;w\nu;v\nq;r\"", ",", 0},
	} {
		got := FindLayout(bytes.Split([]byte(c.text), []byte("\n")), Dialect{Quote: '"'}, true)
		if got.Separator != c.separator || got.Header != c.header {
			t.Errorf("%q gave %+v, want %q and line %d", c.text, got, c.separator, c.header)
		}
	}
}

func FuzzSplitAgreesWithTheStandardLibrary(f *testing.F) {
	f.Add("a,\"b\n\"\"c\"\"\",\n")
	f.Add("t\na;a;;\"\n1;2")
	f.Fuzz(func(t *testing.T, text string) {
		lines := bytes.Split([]byte(text), []byte("\n"))
		if l := FindLayout(lines[:min(len(lines), 50)], Dialect{Quote: '"'}, true); l.First > l.Header || l.Header > l.Data {
			t.Errorf("the layout is %+v", l)
		}
		want, err := csv.NewReader(strings.NewReader(text)).Read()
		if err != nil || len(lines[0]) == 0 || strings.Contains(text, "\r") || len(want) > MaxCells {
			return
		}
		r := Record{Dialect: commas}
		err = r.Split(lines[0])
		for i := 1; errors.Is(err, ErrOpenQuote); i++ {
			err = r.Continue(lines[i])
		}
		if err != nil || !slices.Equal(cellsOf(&r), want) {
			t.Fatalf("got %q and %v, want %q", cellsOf(&r), err, want)
		}
		var object map[string]string
		err = json.Unmarshal(NewColumns(want).AppendObject(nil, &r), &object)
		if err != nil || len(object) != len(want) {
			t.Errorf("%q became %q: %v", want, object, err)
		}
	})
}
