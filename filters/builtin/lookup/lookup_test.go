package lookup

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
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
		"name,owner\nweb,équipe\ndb,\n":                           "",
		"\uFEFFname,owner\r\nweb,équipe\r\ndb,":                   "",
		"\uFEFF\"name\",\"owner\"\n\"web\", \"équipe\"\ndb,\"\"":  "",
		"\n \nOwner , NAME\n\néquipe , web\n,\n,db\n\n":           "",
		"name,note,owner\nweb,\"a,\r\n\"\"b\"\"\",équipe\ndb,,\n": "",
		"name;owner\nweb;équipe\ndb;\n":                           "delimiter = ';'",
		"name\tnote\towner\nweb\t\téquipe\ndb\t\t\n":              `delimiter = "\t"`,
	} {
		bt.Check(t, Interceptor, file(t, "t.csv", content)+csvKeys+keys,
			bt.Case{In: "web", Headers: bt.H{"team": "équipe"}}, bt.Case{In: "db"}, bt.Case{In: "\xff"})
	}
}

func TestABadCSVNamesTheLineAndTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"name,owner\n\na,1\na,2\n":  `line 4 repeats the key "a" of line 3`,
		"name;owner\na;1\n":         `line 1 seems to be separated by ";"; set delimiter = ";"`,
		"\"name\";\"owner\"\n":      "check that the delimiter is ','",
		"name,owner\na,1,2\n":       "line 2 has 3 fields, but there are 2 columns",
		"name,owner\na\n":           "line 2 has 1 fields",
		"name,owner\n,1\n":          "line 2 has no key",
		"name,owner\na,\"1\nb,2\n":  "line 2",
		"Hosts\nname,owner\n":       `line 1 has no column "name"`,
		"name,owner,Owner\n":        "two columns",
		"name,owner\na,\xe9quipe\n": "line 2 is not UTF-8",
		"name,owner\ra,1\r":         "line 1 has a lone carriage return",
		"\n":                        "it is empty",
	} {
		bt.Refuses(t, Interceptor, file(t, "t.csv", content)+csvKeys, `"file"`, want)
	}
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
	keys, france := file(t, "geo.MMDB", db.String()), bt.H{"c": "FR", "asn": "64500", "lat": "48.5"}
	bt.Check(t, Interceptor, keys+"headers = { c = 'country.iso_code', asn = 'asn', lat = 'place.0' }",
		bt.Case{In: "192.0.2.7", Headers: france}, bt.Case{In: "::ffff:192.0.2.7", Headers: france},
		bt.Case{In: "2001:db8::1", Headers: bt.H{"c": "JP"}}, bt.Case{In: "198.51.100.1"}, bt.Case{In: "web", Fails: "not an IP address"})
	bt.Check(t, Interceptor, keys+"headers = { c = 'country' }", bt.Case{In: "192.0.2.7", Fails: "extend it to one value"})
}

func BenchmarkCSV(b *testing.B) {
	bt.Benchmark(b, Interceptor, file(b, "t.csv", "name,owner\nweb,ann\n")+csvKeys, agenttest.Event{Body: "web"})
}
