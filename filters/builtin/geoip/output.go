package geoip

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-stream/sluice/filters/builtin/internal/field"
)

// ipField holds the address itself, so it is not among the outputs that a record gives.
const ipField = "ip"

func isIPField(name string) bool { return strings.EqualFold(name, ipField) }

// output is one field that a record may give.
type output struct {
	path     string // as in Logstash's ECS mode
	logstash string // its name in Logstash's option "fields"
	as       field.Type
	text     func(*record) string // "" if the record lacks it
	names    [][]byte             // of path
}

func newOutput(path, logstash string, as field.Type, text func(*record) string) output {
	return output{path, logstash, as, text, bytes.Split([]byte(path), []byte("."))}
}

var outputs = sync.OnceValue(func() []output {
	return []output{
		newOutput("geo.city_name", "city_name", field.String, func(r *record) string { return r.City.Names.English }),
		newOutput("geo.continent_code", "continent_code", field.String, func(r *record) string { return r.Continent.Code }),
		newOutput("geo.continent_name", "continent_name", field.String, func(r *record) string { return r.Continent.Names.English }),
		newOutput("geo.country_iso_code", "country_code2", field.String, func(r *record) string { return r.Country.ISOCode }),
		newOutput("geo.country_name", "country_name", field.String, func(r *record) string { return r.Country.Names.English }),
		newOutput("geo.location.lat", "location", field.Float, func(r *record) string { return r.coordinate(r.Location.Latitude) }),
		newOutput("geo.location.lon", "location", field.Float, func(r *record) string { return r.coordinate(r.Location.Longitude) }),
		newOutput("geo.postal_code", "postal_code", field.String, func(r *record) string { return r.Postal.Code }),
		newOutput("geo.region_code", "region_code", field.String, func(r *record) string { return r.region().ISOCode }),
		newOutput("geo.region_iso_code", "region_iso_code", field.String, (*record).regionISOCode),
		newOutput("geo.region_name", "region_name", field.String, func(r *record) string { return r.region().Names.English }),
		newOutput("geo.timezone", "timezone", field.String, func(r *record) string { return r.Location.TimeZone }),
		newOutput("as.number", "autonomous_system_number", field.Int, func(r *record) string { return nonZero(r.owner().ASNumber) }),
		newOutput("as.organization.name", "autonomous_system_organization", field.String,
			func(r *record) string { return r.owner().ASOrganization }),
		newOutput("mmdb.dma_code", "dma_code", field.Int, func(r *record) string { return nonZero(r.Location.MetroCode) }),
		newOutput("mmdb.isp", "isp", field.String, func(r *record) string { return r.owner().ISP }),
		newOutput("mmdb.organization", "organization", field.String, func(r *record) string { return r.owner().Organization }),
	}
})

// defaultOutputs are those that Logstash writes for a type of database.
func defaultOutputs(databaseType string) []output {
	unwanted := "geo.continent_name"
	if strings.Contains(databaseType, "Country") || strings.Contains(databaseType, "Enterprise") {
		unwanted = "geo.continent_code"
	}
	return slices.DeleteFunc(slices.Clone(outputs()), func(o output) bool { return o.path == unwanted || o.path == "geo.region_code" })
}

// logstashPaths holds the names of Logstash's option "fields" that stand for a part of another.
var logstashPaths = map[string]string{"latitude": "geo.location.lat", "longitude": "geo.location.lon"}

// isNamed reports whether a name in the key "fields" stands for the output, or for an object that holds it.
func (o output) isNamed(name string) bool {
	name = strings.ToLower(name)
	name = cmp.Or(logstashPaths[name], name)
	return name == o.logstash || name == o.path || strings.HasPrefix(o.path, name+".")
}

// chooseOutputs returns the outputs that the names stand for, each once.
func chooseOutputs(names []string) (chosen []output, err error) {
	known := []string{ipField}
	for _, o := range outputs() {
		known = append(known, o.path)
		if slices.ContainsFunc(names, o.isNamed) {
			chosen = append(chosen, o)
		}
	}
	for _, name := range names {
		if !isIPField(name) && !slices.ContainsFunc(chosen, func(o output) bool { return o.isNamed(name) }) {
			return nil, fmt.Errorf("unknown field %q; use %s", name, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}
