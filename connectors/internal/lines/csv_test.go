package lines

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

func records(t testing.TB, encoding string, csv *CSV) Text {
	keys := text(t, 200, encoding, nil)
	keys.Format = formatCSV
	keys.CSV = csv
	return keys
}

const cleanCSV = "id,name\n1,\"Doe, J.\"\n2,\"one\n\n\"\"two\"\"\"\n"

var cleanRecords = []string{`{"id":"1","name":"Doe, J."}`, `{"id":"2","name":"one\n\n\"two\""}`}

func TestCSVSavedAnyWayGivesTheSameRecords(t *testing.T) {
	separated := func(separator string) string {
		return strings.NewReplacer("Doe,", "Doe,", ",", separator).Replace(cleanCSV)
	}
	for _, input := range []string{
		cleanCSV, strings.TrimSpace(cleanCSV), bom + strings.ReplaceAll(cleanCSV, "\n", "\r\n"),
		strings.Replace(cleanCSV, "\n", "\r", 2), "Who,,\n" + cleanCSV,
		separated(";"), separated("\t"), separated("|"), separated(", "), "sep=:\n" + separated(":"),
		"\n\nPeople\n\n" + cleanCSV + ",\n\n", "People,\n,\n" + cleanCSV, "A \"title\n" + cleanCSV,
	} {
		got := survivesRestarts(t, records(t, "", nil), input, 1)
		if !slices.Equal(got.bodies, cleanRecords) || got.failed != nil {
			t.Errorf("%q gave %v", input, got)
		}
	}
}

func TestCSVInUTF16IsReadOrNamed(t *testing.T) {
	input := "\xff\xfe" + strings.Join(strings.Split(cleanCSV, ""), "\x00") + "\x00"
	if got := survivesRestarts(t, records(t, "UTF-16LE", nil), input, 3); !slices.Equal(got.bodies, cleanRecords) {
		t.Errorf("got %v", got)
	}
	got, _ := read(records(t, "", nil), input, 0, 100)
	if got.bodies != nil || !strings.Contains(got.reasons[0], "UTF-16LE") {
		t.Errorf("with no encoding, got %v", got)
	}
}

func TestCSVKeysOverrideWhatIsFound(t *testing.T) {
	for _, c := range []struct {
		keys        CSV
		input, want string
	}{
		{CSV{Columns: []string{"a", "b"}}, "1;2\n", `{"a":"1","b":"2"}`},
		{CSV{Columns: []string{"a", "b"}}, "A,B\n1,2\n", `{"a":"1","b":"2"}`},
		{CSV{Columns: []string{"a", "b"}, Header: new(true)}, "x,y\n1,2\n", `{"a":"1","b":"2"}`},
		{CSV{Header: new(false)}, "x,y\n", `{"column1":"x","column2":"y"}`},
		{CSV{SkipLines: new(2)}, "x,y\n\na,b\n1,2\n", `{"a":"1","b":"2"}`},
		{CSV{SkipLines: new(0)}, "a\n1,2\n", `{"a":"1","column2":"2"}`},
		{CSV{Separator: ";", Quote: new("")}, "a,b;c\n\"1,2;3\n", `{"a,b":"\"1,2","c":"3"}`},
	} {
		if got := survivesRestarts(t, records(t, "", &c.keys), c.input, 1); !slices.Equal(got.bodies, []string{c.want}) {
			t.Errorf("%q gave %v, want %s", c.input, got, c.want)
		}
	}
}

func TestAStrayQuoteCostsOneRow(t *testing.T) {
	for rest, reason := range map[string]string{
		"2,y\n":                     "never closed",
		"2,\"y\"\n":                 "never closed",
		"2,y\",z\n":                 "never closed",
		strings.Repeat("2,y\n", 20): "csv.max_lines",
		strings.Repeat("2,"+strings.Repeat("y", 90)+"\n", 5): "max_event_size",
	} {
		got := survivesRestarts(t, records(t, "", &CSV{MaxLines: 10}), "a,b\n1,\"x\n"+rest, 5)
		if len(got.bodies) != strings.Count(rest, "\n") || !slices.Equal(got.failed, []string{`1,"x`}) ||
			!strings.Contains(got.reasons[0], reason) {
			t.Errorf("before %q, got %v", rest, got)
		}
	}
}

func TestAGrowingCSVFileWaitsForItsHeaderAndForClosingQuotes(t *testing.T) {
	f := follow(records(t, "", nil))
	for _, line := range []string{"Title\n", "a,b\n", "1,2\n", "3,\"x\n"} {
		f.write(line)
		f.wait(layoutTimeout)
	}
	f.want(t, `{"a":"1","b":"2"}`)
	f.restart(t)
	f.write("y\"\n4,\"stray\n5,6\n")
	f.wait(unfinishedTimeout)
	f.want(t, `{"a":"1","b":"2"}`, `{"a":"3","b":"x\ny"}`, `4,"stray`, `{"a":"5","b":"6"}`)
}

func TestKeysThatDoNotGoTogetherAreRefused(t *testing.T) {
	wide := text(t, 9, "UTF-16LE", nil).Encoding
	for want, keys := range map[string]Text{
		`without format = "csv"`: {CSV: &CSV{}},
		"quotes say which lines": {Format: formatCSV, Multiline: unindented},
		"not lines":              {Format: formatCSV, Keep: []string{"cr"}},
		"for a tab":              {Format: formatCSV, CSV: &CSV{Separator: `\t`}},
		"one character":          {Format: formatCSV, CSV: &CSV{Quote: new("''")}},
		"cannot split UTF-16LE":  {Format: formatContainer, Encoding: wide},
		"its own patterns":       {Multiline: &Multiline{Preset: languages, End: unindented.Start}},
		"or a preset":            {Multiline: &Multiline{}},
	} {
		if err := keys.Check(pipeline.Env{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzCSV(f *testing.F) {
	f.Add(cleanCSV, uint8(3), true)
	f.Add("t\n\na;a\n\"\n1;\"2\"x\n\xff", uint8(0), false)
	f.Fuzz(func(t *testing.T, input string, every uint8, long bool) {
		input = strings.ReplaceAll(input[:min(len(input), 150)], "\x00", "")
		if long {
			input = "a,b\n" + strings.Repeat("1,2\n", headLines) + input
		}
		for _, body := range survivesRestarts(t, records(t, "", &CSV{MaxLines: 5}), "\n"+input, int(every)+1).bodies {
			if !json.Valid([]byte(body)) {
				t.Errorf("%q is not JSON", body)
			}
		}
	})
}

func BenchmarkCSV(b *testing.B) {
	const count = 1000
	block := []byte(strings.Repeat("17,2026-01-02T03:04:05Z,\"Doe, J.\",Berlin,12.50,a note of some length\n", count))
	s := records(b, "", &CSV{Columns: []string{"id", "time", "name", "city", "sum", "note"}}).NewSplitter(0)
	b.ReportAllocs()
	for b.Loop() {
		batch := pipeline.NewBatch()
		s.Split(batch, block, unlimited)
		batch.Release()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/line")
}

func TestARowOfNumbersIsNotTakenForTheHeaderAndEachGuessIsLoggedOnce(t *testing.T) {
	for _, c := range []struct {
		keys                 CSV
		input, want, warning string
	}{
		{CSV{}, "Region,,\nNorth,10,20\nSouth,30,40\n",
			`{"Region":"North","column2":"10","column3":"20"}{"Region":"South","column2":"30","column3":"40"}`, "csv.skip_lines"},
		{CSV{}, "Preis\n1,5\n2,75\n", `{"Preis":"1,5"}{"Preis":"2,75"}`, ""},
		{CSV{}, "1,Ann,2.5\n2,Bob,3\n",
			`{"column1":"1","column2":"Ann","column3":"2.5"}{"column1":"2","column2":"Bob","column3":"3"}`, "csv.columns"},
		{CSV{Header: new(true)}, "1,2\n3,4\n", `{"1":"3","2":"4"}`, ""},
		{CSV{}, "Region,2026\nNorth,10\n", `{"Region":"North","2026":"10"}`, "csv.header = false"},
		{CSV{}, "Users\nname,2FA\nAnn,on\n", `{"name":"Ann","2FA":"on"}`, "skipped as titles"},
	} {
		got := survivesRestarts(t, records(t, "", &c.keys), c.input, 1)
		if strings.Join(got.bodies, "") != c.want || got.failed != nil {
			t.Errorf("%q gave %v, want %s", c.input, got, c.want)
		}
		var warnings []string
		s := records(t, "", &c.keys).NewSplitter(0)
		s.Warn = func(message string, _ ...any) { warnings = append(warnings, message) }
		b := pipeline.NewBatch()
		s.Split(b, []byte(c.input), unlimited)
		s.Finish(b)
		b.Release()
		if len(warnings) != min(len(c.warning), 1) || !strings.Contains(strings.Join(warnings, ""), c.warning) {
			t.Errorf("%q logged %q, want %q", c.input, warnings, c.warning)
		}
	}
}
