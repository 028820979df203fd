package datetime

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // zones must work in a container that has only the binary

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	maxZoneName = 48
	// maxCachedZones is more than there are, with room for names that are wrong.
	maxCachedZones = 1024
)

var errEventZone = errors.New(`the event's time zone is not a name such as "Europe/Paris" or an offset such as "+01:00"`)

// zoneName is a key that takes no allocation to make.
type zoneName struct {
	length int
	text   [maxZoneName]byte
}

// zones holds nil for a name that is no zone's, because finding that out searches the disk.
var zones, _ = lru.New[zoneName, *time.Location](maxCachedZones)

// Zone loads the zone that a config gives, by its name or its offset. Its error names the fix.
func Zone(name string) (*time.Location, error) {
	if strings.EqualFold(name, "local") {
		return time.Local, nil
	}
	zone := loadZone(name)
	if zone == nil {
		return nil, fmt.Errorf(`unknown zone %q; use "UTC", "local", a name such as "Europe/Paris" or an offset such as "+01:00"`, name)
	}
	return zone, nil
}

// EventZone loads the zone that an event gives, by its name, its offset, or an abbreviation such as PDT.
func EventZone(name []byte) (*time.Location, error) {
	zone := findZone(bytes.TrimSpace(name))
	if zone == nil {
		return nil, errEventZone
	}
	return zone, nil
}

// findZone returns nil if there is no such zone.
func findZone(name []byte) *time.Location {
	key := zoneName{length: len(name)}
	// To Go, "" is UTC and "Local" is the agent's zone, and an event means neither.
	if copy(key.text[:], name) < len(name) || len(name) == 0 || string(name) == "Local" {
		return nil
	}
	if zone, ok := zones.Get(key); ok {
		return zone
	}
	zone := loadZone(string(name))
	if offset, ok := abbreviations()[string(name)]; ok && zone == nil {
		zone = time.FixedZone(string(name), offset)
	}
	zones.Add(key, zone)
	return zone
}

// loadZone returns nil if there is no such zone.
func loadZone(name string) *time.Location {
	if strings.EqualFold(name, "UTC") {
		return time.UTC
	}
	s := scanner{rest: []byte(name)}
	offset := s.namedOffset()
	if s.done() {
		return time.FixedZone(name, offset)
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	return zone
}

// clockOffset returns a zone's offset when its clocks show a time, which is given in seconds as if it were UTC.
// A time that the clocks show twice, or skip, has the offset from before they changed.
func clockOffset(zone *time.Location, clock int64) int {
	if zone == time.UTC {
		return 0
	}
	before := offsetAt(zone, clock-secondsPerDay)
	after := offsetAt(zone, clock-int64(before))
	if after != before && offsetAt(zone, clock-int64(after)) == after {
		return after
	}
	return before
}

func offsetAt(zone *time.Location, seconds int64) int {
	_, offset := time.Unix(seconds, 0).In(zone).Zone()
	return offset
}
