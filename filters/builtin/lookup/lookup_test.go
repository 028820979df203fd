package lookup

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

const csvKeys = "key_column = 'name'\nheaders = { team = 'owner' }\n"

// file returns the key that names a new file.
func file(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("file = %q\n", path)
}

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, bt.Docs) }

func TestACSVAsPeopleSaveIt(t *testing.T) {
	for content, keys := range map[string]string{
		"name,owner\nweb,équipe\ndb,\n":                              "",
		"\uFEFFname,owner\r\nweb,équipe\r\ndb,":                      "",
		"\uFEFF\"name\",\"owner\"\n\"web\", \"équipe\"\ndb,\"\"":     "",
		"\n \nOwner , NAME\n\néquipe , web\n,\n,db\n\n":              "",
		"name,note,owner\nweb,\"a,\r\n\"\"b\"\"\",équipe\ndb,,\n":    "",
		"name;owner\nweb;équipe\ndb;\n":                              "delimiter = ';'",
		"name:owner\nweb:équipe\n":                                   "delimiter = ':'",
		"sep=:\r\nname:owner\r\nweb:équipe\r\n":                      "",
		"\"name\";\"owner\"\rweb;équipe\r":                           "",
		"name|note|owner\nweb|a,b;c|équipe\n":                        "",
		"\"Hosts, 2026\n5\" disks\nName\n\nname\towner\nweb\téquipe": "",
		"Hosts,,\n,,\nname,\"a\nb\",owner\nweb,,équipe":              "",
		"\xff\xfe" + strings.Join(strings.Split("name,owner\nweb,", ""), "\x00") + "\x00\xe9\x00q\x00u\x00i\x00p\x00e\x00": "",
		"name\tnote\towner\nweb\t\téquipe\ndb\t\t\n": `delimiter = "\t"`,
	} {
		bt.Check(t, Interceptor, file(t, "t.csv", content)+csvKeys+keys,
			bt.Case{In: "web", Headers: bt.H{"team": "équipe"}}, bt.Case{In: "db"}, bt.Case{In: "\xff"})
	}
}

func TestABadCSVNamesTheLineAndTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"name,owner\n\na,1\na,2\n":   `line 4 repeats the key ‹"a"› of line 3`,
		"Hosts\r\rname;team\ra;1\r":  `line 3 has no column "owner", only ‹["name" "team"]›`,
		"Hosts\rname;owner\ra;1\"\r": "line 3: bare",
		"name,owner\na,1,2\n":        "line 2 has 3 fields, but there are 2 columns",
		"name,owner\na\n":            "line 2 has 1 fields",
		"name,owner\n,1\n":           "line 2 has no key",
		"name,owner\na,\"1\nb,2\n":   "line 2",
		"Hosts\nhost,team\n":         `line 2 has no column "name"`,
		"name,owner,Owner\n":         "two columns",
		"name,owner\na,\xe9quipe\n":  "line 2 is not UTF-8",
		"n\x00a\x00m\x00e\x00":       "line 1 is not UTF-8",
		"\n":                         "it is empty",
	} {
		bt.Refuses(t, Interceptor, file(t, "t.csv", content)+csvKeys, `"file"`, want)
	}
}

func TestAWrongDelimiterIsNamed(t *testing.T) {
	bt.Refuses(t, Interceptor, file(t, "t.csv", "name;owner\n")+csvKeys+"delimiter = ','", "line 1 is separated by ';'")
}

func TestATableIsSharedUntilItsFileChanges(t *testing.T) {
	load := func(content, keys string) table {
		return bt.Step(t, Interceptor, file(t, "t.csv", content)+keys).Interceptor.(*lookup).table
	}
	const content = "name,owner\nweb,ann\n"
	first := load(content, csvKeys)
	if load(content, csvKeys) != first {
		t.Error("the table was loaded twice")
	}
	if load("name,owner\nweb,bob\n", csvKeys) == first || load(content, "key_column = 'owner'\nheaders = { host = 'name' }") == first {
		t.Error("a different table was shared")
	}
}

// Any table that is accepted holds each of its rows.
func FuzzCSV(f *testing.F) {
	f.Add("sep=;\rTitle\r\nv;\"k\"\n1;a\n;b\n\n\"x\ny\";ab")
	f.Add("k,v\na,1\na,2")
	f.Fuzz(func(t *testing.T, text string) {
		content := io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
		wanted := []string{"k", "v"}
		table, err := parseCSV(content, wanted, 0)
		if err != nil {
			return
		}
		layout, _ := findLayout(textOf(content), wanted, 0)
		_ = layout.eachRow(textOf(content), func(line int, cells []string) error {
			row := []string{""}
			found, _ := table.find([]byte(cells[layout.column("k")]), row)
			if !found || row[0] != cells[layout.column("v")] {
				t.Errorf("line %d, %q, gives %q", line, cells, row)
			}
			return nil
		})
	})
}

func TestBadFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.csv")
	keys := fmt.Sprintf("file = %q\n%s", path, csvKeys)
	bt.Refuses(t, Interceptor, keys, "no such file")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, maxCSV+1)); err != nil {
		t.Fatal(err)
	}
	bt.Refuses(t, Interceptor, keys, "limit of 64 MiB")
	bt.Refuses(t, Interceptor, file(t, "t.mmdb", "text")+"headers = { a = 'a' }", "unpack it")
}

func TestMissingKeys(t *testing.T) {
	keys := file(t, "t.csv", "name,owner\nweb,ann\n") + csvKeys + "from_field = 'host'\n"
	bt.Check(t, Interceptor, keys+"defaults = { team = 'none' }", bt.Case{In: `{"host":"web"}`, Headers: bt.H{"team": "ann"}},
		bt.Case{In: `{"host":"x"}`, Headers: bt.H{"team": "none"}}, bt.Case{In: `{}`, Fails: `no field "host"`})
	bt.Check(t, Interceptor, keys+"required = true\nfailure_header = 'f'",
		bt.Case{In: `{"host":"x"}`, Headers: bt.H{"f": "the key is not in the lookup table"}})
}

func TestMMDB(t *testing.T) {
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "Test", IncludeReservedNetworks: true})
	if err != nil {
		t.Fatal(err)
	}
	for cidr, record := range map[string]mmdbtype.Map{
		"192.0.2.0/24": {
			"country": mmdbtype.Map{"iso_code": mmdbtype.String("FR")}, "asn": mmdbtype.Uint32(64500),
			"place": mmdbtype.Slice{mmdbtype.Float64(48.5)},
		},
		"2001:db8::/32": {"country": mmdbtype.Map{"iso_code": mmdbtype.String("JP")}},
	} {
		_, network, _ := net.ParseCIDR(cidr)
		if err := tree.Insert(network, record); err != nil {
			t.Fatal(err)
		}
	}
	var db bytes.Buffer
	if _, err := tree.WriteTo(&db); err != nil {
		t.Fatal(err)
	}
	keys := file(t, "geo.MMDB", db.String())
	france := bt.H{"c": "FR", "asn": "64500", "lat": "48.5"}
	bt.Check(t, Interceptor, keys+"headers = { c = 'country.iso_code', asn = 'asn', lat = 'place.0' }",
		bt.Case{In: "192.0.2.7", Headers: france}, bt.Case{In: "::ffff:192.0.2.7", Headers: france},
		bt.Case{In: "2001:db8::1", Headers: bt.H{"c": "JP"}}, bt.Case{In: "198.51.100.1"}, bt.Case{In: "web", Fails: "not an IP address"})
	bt.Check(t, Interceptor, keys+"headers = { c = 'country' }", bt.Case{In: "192.0.2.7", Fails: "extend it to one value"})
}

func BenchmarkCSV(b *testing.B) {
	bt.Benchmark(b, Interceptor, file(b, "t.csv", "name,owner\nweb,ann\n")+csvKeys, agenttest.Event{Body: "web"})
}
