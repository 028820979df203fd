package geoip

import (
	"errors"
	"strconv"
	"strings"

	"github.com/sluice-stream/sluice/filters/builtin/internal/tablefile"
	"github.com/sluice-stream/sluice/pipeline"
)

// sampledRecords is how many records tell what a database holds. Its type's name does not: each maker has its own.
const sampledRecords = 1000

var errRecord = errors.New("the database's record is damaged, or is not laid out as MaxMind's are")

// record is what MaxMind's databases, and DB-IP's, say about a network.
type record struct {
	City         place   `maxminddb:"city"`
	Continent    place   `maxminddb:"continent"`
	Country      place   `maxminddb:"country"`
	Postal       place   `maxminddb:"postal"`
	Subdivisions []place `maxminddb:"subdivisions"`
	Location     struct {
		Latitude  *float64 `maxminddb:"latitude"`
		Longitude *float64 `maxminddb:"longitude"`
		MetroCode uint64   `maxminddb:"metro_code"`
		TimeZone  string   `maxminddb:"time_zone"`
	} `maxminddb:"location"`

	Owner        // in an ASN or ISP database
	Traits Owner `maxminddb:"traits"` // in an Enterprise one
}

type place struct {
	Code    string `maxminddb:"code"`
	ISOCode string `maxminddb:"iso_code"`
	Names   struct {
		English string `maxminddb:"en"`
	} `maxminddb:"names"`
}

// Owner says who runs a network. It is exported so that the decoder can fill it where it is embedded.
type Owner struct {
	ASNumber       uint64 `maxminddb:"autonomous_system_number"`
	ASOrganization string `maxminddb:"autonomous_system_organization"`
	ISP            string `maxminddb:"isp"`
	Organization   string `maxminddb:"organization"`
}

func (r *record) owner() Owner {
	if r.Traits != (Owner{}) {
		return r.Traits
	}
	return r.Owner
}

// region returns the smallest subdivision, as Logstash does.
func (r *record) region() place {
	if len(r.Subdivisions) == 0 {
		return place{}
	}
	return r.Subdivisions[len(r.Subdivisions)-1]
}

func (r *record) regionISOCode() string {
	if r.Country.ISOCode == "" || r.region().ISOCode == "" {
		return ""
	}
	return r.Country.ISOCode + "-" + r.region().ISOCode
}

// coordinate returns "" unless the record has both, since Elasticsearch refuses half of a point.
func (r *record) coordinate(degrees *float64) string {
	if r.Location.Latitude == nil || r.Location.Longitude == nil {
		return ""
	}
	return strconv.FormatFloat(*degrees, 'f', -1, 64)
}

func nonZero(n uint64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatUint(n, 10)
}

// checkDatabase refuses a database that would add nothing to any event, or none of a group of the chosen fields.
func checkDatabase(db tablefile.MMDB, chosen []output) error {
	groups := groupsIn(db)
	kind := db.Metadata.DatabaseType
	if len(groups) == 0 {
		return pipeline.KeyErrorf("file", "the database, of type %q, has no places or networks as MaxMind lays them out; "+
			"use a City, Country or ASN database, or read this one with the interceptor lookup", kind)
	}
	for _, o := range chosen {
		if group := o.group(); group != "mmdb" && !groups[group] {
			return pipeline.KeyErrorf("fields", "the database, of type %q, has no %s; places and networks' owners "+
				"usually come in two databases, so give each a geoip of its own", kind, o.path)
		}
	}
	return nil
}

// groupsIn returns the groups of fields that the database's first records have.
func groupsIn(db tablefile.MMDB) map[string]bool {
	groups := map[string]bool{}
	seen := 0
	for found := range db.Networks() {
		var r record
		if seen == sampledRecords || found.Decode(&r) != nil {
			break
		}
		seen++
		for _, o := range outputs() {
			if o.text(&r) != "" {
				groups[o.group()] = true
			}
		}
	}
	return groups
}

// group returns the first name on the field's path.
func (o output) group() string {
	group, _, _ := strings.Cut(o.path, ".")
	return group
}
