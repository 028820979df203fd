// Command places writes a tiny GeoIP database for the sample log and the cases. It puts the networks that are reserved
// for documentation in three cities.
package main

import (
	"bytes"
	"log"
	"net"
	"os"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
)

type place struct {
	network, city, country string
	latitude, longitude    float64
}

var places = []place{
	{"192.0.2.0/24", "Lisbon", "PT", 38.72, -9.14},
	{"198.51.100.0/24", "Osaka", "JP", 34.69, 135.5},
	{"2001:db8::/32", "Nairobi", "KE", -1.29, 36.82},
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: places FILE")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(file string) error {
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "Example-City", IncludeReservedNetworks: true})
	if err != nil {
		return err
	}
	for _, p := range places {
		_, network, err := net.ParseCIDR(p.network)
		if err != nil {
			return err
		}
		if err := tree.Insert(network, p.record()); err != nil {
			return err
		}
	}
	var database bytes.Buffer
	if _, err := tree.WriteTo(&database); err != nil {
		return err
	}
	return os.WriteFile(file, database.Bytes(), 0o600)
}

// record has the layout of MaxMind's City databases.
func (p place) record() mmdbtype.Map {
	return mmdbtype.Map{
		"city":     mmdbtype.Map{"names": mmdbtype.Map{"en": mmdbtype.String(p.city)}},
		"country":  mmdbtype.Map{"iso_code": mmdbtype.String(p.country)},
		"location": mmdbtype.Map{"latitude": mmdbtype.Float64(p.latitude), "longitude": mmdbtype.Float64(p.longitude)},
	}
}
