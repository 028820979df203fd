package geoip

import (
	"bytes"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"github.com/maxmind/mmdbwriter"
	mm "github.com/maxmind/mmdbwriter/mmdbtype"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// database writes a file, and returns the key that names it.
func database(t testing.TB, kind string, records map[string]mm.Map) string {
	t.Helper()
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: kind, IncludeReservedNetworks: true, BuildEpoch: 1})
	if err != nil {
		t.Fatal(err)
	}
	for cidr, record := range records {
		_, network, _ := net.ParseCIDR(cidr)
		if err := tree.Insert(network, record); err != nil {
			t.Fatal(err)
		}
	}
	var content bytes.Buffer
	if _, err := tree.WriteTo(&content); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "geo.mmdb")
	if err := os.WriteFile(path, content.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("file = %q\n", path)
}

func named(name string, codeKey, code mm.String) mm.Map {
	return mm.Map{"names": mm.Map{"en": mm.String(name), "de": mm.String("anders")}, codeKey: code, "geoname_id": mm.Uint32(1)}
}

var london = mm.Map{
	"city": named("London", "note", ""), "continent": named("Europe", "code", "EU"), "country": named("United Kingdom", "iso_code", "GB"),
	"postal":       mm.Map{"code": mm.String("EC1")},
	"subdivisions": mm.Slice{named("England", "iso_code", "ENG"), named("Camden", "iso_code", "CMD")},
	"location":     mm.Map{"latitude": mm.Float64(51.5142), "longitude": mm.Float64(-0.0931), "time_zone": mm.String("Europe/London")},
}

const londonJSON = `"geo":{"city_name":"London","continent_code":"EU","country_iso_code":"GB","country_name":"United Kingdom",` +
	`"location":{"lat":51.5142,"lon":-0.0931},"postal_code":"EC1","region_iso_code":"GB-CMD","region_name":"Camden","timezone":"Europe/London"}`

func cities(t testing.TB) string {
	return database(t, "GeoLite2-City", map[string]mm.Map{
		"192.0.2.0/24":    london,
		"2001:db8::/32":   {"location": mm.Map{"latitude": mm.Float64(0), "longitude": mm.Float64(0)}},
		"198.51.100.0/24": {"location": mm.Map{"latitude": mm.Float64(1)}},
	})
}

func TestSample(t *testing.T) { agenttest.CheckSample(t, Interceptor, bt.Docs) }

func TestAPlaceIsNestedAndTypedBesideItsAddress(t *testing.T) {
	bt.Check(t, Interceptor, cities(t)+"from_field = 'client.ip'",
		bt.Case{In: `{"client":{"ip":"192.0.2.7"}}`, Body: `{"client":{"ip":"192.0.2.7",` + londonJSON + `}}`},
		bt.Case{In: `{"client":{"ip":["192.0.2.8","::1"]}}`, Body: `{"client":{"ip":["192.0.2.8","::1"],` + londonJSON + `}}`},
		bt.Case{In: `{"client":{"ip":"2001:DB8::1"}}`, Body: `{"client":{"ip":"2001:DB8::1","geo":{"location":{"lat":0.0,"lon":0.0}}}}`},
		bt.Case{In: `{"client":{"ip":"198.51.100.1"}}`})
	bt.Check(t, Interceptor, cities(t)+"from_field = '[source][address]'",
		bt.Case{In: `{"source":{"address":"192.0.2.7"}}`, Body: `{"source":{"address":"192.0.2.7","ip":"192.0.2.7",` + londonJSON + `}}`})
}

func TestOtherPlacesForTheFields(t *testing.T) {
	keys := cities(t) + "fields = ['CITY_NAME']\n"
	const geo = `"geo":{"city_name":"London"}`
	for more, c := range map[string]bt.Case{
		"":                                    {In: "192.0.2.7", Body: `{"ip":"192.0.2.7",` + geo + `}`},
		"from_field = 'a'":                    {In: `{"a":"192.0.2.7"}`, Body: `{"a":"192.0.2.7",` + geo + `}`},
		"from_field = 'a'\nto_field = 'a'":    {In: `{"a":"192.0.2.7"}`, Body: `{"a":{"ip":"192.0.2.7",` + geo + `}}`},
		"from_field = 'a.ip'\nto_field = '.'": {In: `{"a":{"ip":"192.0.2.7"}}`, Body: `{"a":{"ip":"192.0.2.7"},` + geo + `}`},
		"from_header = 'h'\nto_field = 'to'": {
			In: `{}`, InHeaders: bt.H{"h": "192.0.2.7"}, Body: `{"to":{` + geo + `}}`, Headers: bt.H{"h": "192.0.2.7"},
		},
	} {
		bt.Check(t, Interceptor, keys+more, c)
	}
}

func TestCountriesAndNetworks(t *testing.T) {
	owner := mm.Map{"autonomous_system_number": mm.Uint32(64500), "autonomous_system_organization": mm.String(`A&B "Net"`)}
	const as = `"as":{"number":64500,"organization":{"name":"A&B \"Net\""}}`
	for kind, c := range map[string]struct {
		record mm.Map
		want   string
	}{
		"DBIP-ASN-Lite (compat=GeoLite2-ASN)": {owner, as},
		"GeoIP2-Enterprise":                   {mm.Map{"traits": owner}, as},
		"DBIP-Country-Lite": {
			mm.Map{"continent": london["continent"], "country": london["country"]},
			`"geo":{"continent_name":"Europe","country_iso_code":"GB","country_name":"United Kingdom"}`,
		},
	} {
		bt.Check(t, Interceptor, database(t, kind, map[string]mm.Map{"192.0.2.0/24": c.record}),
			bt.Case{In: "192.0.2.7", Body: `{"ip":"192.0.2.7",` + c.want + `}`})
	}
}

func TestAnAddressWithNoPlaceGoesOnUnlessOneIsRequired(t *testing.T) {
	keys := cities(t) + "from_field = 'ip'\n"
	for value, reason := range map[string]string{
		`"10.0.0.1"`: "not in the database", `"fe80::1%eth0"`: "not in the database",
		`"web.example.com"`: "no IP address", `"-"`: "no IP address", `""`: "no IP address", `null`: "no IP address",
		`[]`: "no IP address", `{"a":1}`: "no IP address", `7`: "no IP address", "\"\xff\"": "no IP address",
	} {
		bt.Check(t, Interceptor, keys, bt.Case{In: `{"ip":` + value + `}`}, bt.Case{In: `{}`})
		bt.Check(t, Interceptor, keys+"required = true", bt.Case{In: `{"ip":` + value + `}`, Fails: reason})
	}
}

func TestAddressesAsLogsWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"192.0.2.7:443": "192.0.2.7", "/192.0.2.7:443": "192.0.2.7", "192.0.2.7 , 10.0.0.1": "192.0.2.7",
		"::ffff:192.0.2.7": "192.0.2.7", "[2001:db8::1]:443": "2001:db8::1", "fe80::1%eth0": "fe80::1",
	} {
		if got, _ := parseAddress([]byte(text)); got.String() != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func FuzzParseAddress(f *testing.F) {
	f.Add("[::ffff:1.2.3.4%x]:80, b")
	f.Add("1.2.3.4")
	f.Fuzz(func(t *testing.T, text string) {
		got, _ := parseAddress([]byte(text))
		if want, err := netip.ParseAddr(text); err == nil && got != want.WithZone("").Unmap() {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestADatabaseIsSharedUntilItsFileChanges(t *testing.T) {
	load := func(keys string) *geoip { return bt.Step(t, Interceptor, keys).Interceptor.(*geoip) }
	first := load(cities(t))
	if load(cities(t)+"fields = ['geo']").db != first.db {
		t.Error("the database was loaded twice")
	}
	if load(database(t, "GeoLite2-City", map[string]mm.Map{"192.0.2.0/25": london})).db == first.db {
		t.Error("a different database was shared")
	}
}

func TestMistakes(t *testing.T) {
	bt.Refuses(t, Interceptor, "file = '/nowhere.mmdb'\nfields = ['town']", "no such file", `unknown field "town"`, "geo.city_name")
	bt.Refuses(t, Interceptor, cities(t)+"fields = ['as']", "has no as.number")
	bt.Refuses(t, Interceptor, database(t, "Own", map[string]mm.Map{"192.0.2.0/24": {"country": mm.String("GB")}}), "interceptor lookup")
}

func BenchmarkCity(b *testing.B) {
	bt.Benchmark(b, Interceptor, cities(b)+"from_field = 'source.address'", agenttest.Event{Body: `{"source":{"address":"192.0.2.7"}}`})
}
