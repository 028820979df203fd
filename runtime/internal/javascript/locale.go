package javascript

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/sluice-stream/sluice/pipeline/format/datetime"
	"github.com/sluice-stream/sluice/runtime/internal/quickjs"
)

// maxCached bounds the zones and the collators that an instance keeps, since a script may name them from its events.
const maxCached = 1024

var zoneName = regexp.MustCompile(`^([A-Za-z][\w+-]{0,30}(/[\w+-]{1,30}){0,2}|[+-]\d\d:\d\d)$`)

// locales holds an instance's time zones and collators.
type locales struct {
	localZone string
	zones     map[string]*time.Location
	collators map[string]*collate.Collator // by their BCP 47 tags
}

func (g *guest) localeNatives() natives {
	return natives{"localZone": g.localZoneName, "setWallClock": g.setWallClock, "zoneAt": g.zoneAt, "collate": g.collate}
}

// setLocalZone takes the value of the variable TZ. The agent's own zone never counts, so that a script gives the same
// results everywhere.
func (l *locales) setLocalZone(name string) (*time.Location, error) {
	l.localZone = cmp.Or(name, "UTC")
	return l.zone(l.localZone)
}

func (l *locales) zone(name string) (*time.Location, error) {
	if zone, known := l.zones[name]; known {
		return zone, nil
	}
	zone, err := datetime.Zone(name)
	if err != nil || !zoneName.MatchString(name) || strings.HasPrefix(strings.ToLower(name), "local") {
		return nil, fmt.Errorf(`unknown time zone %.60q; use a name such as "Europe/Paris", in that letter case`, name)
	}
	remember(&l.zones, name, zone)
	return zone, nil
}

func remember[V any](cache *map[string]V, key string, value V) {
	if *cache == nil || len(*cache) == maxCached {
		*cache = map[string]V{}
	}
	(*cache)[key] = value
}

func (g *guest) localZoneName(quickjs.Args) (quickjs.Value, error) {
	return g.vm.NewString([]byte(g.localZone)), nil
}

func (g *guest) setWallClock(args quickjs.Args) (quickjs.Value, error) {
	g.vm.SetWallClock(args[0] == quickjs.True)
	return quickjs.Undefined, nil
}

// zoneAt takes a zone and a time. It returns the seconds by which the zone is then ahead of UTC, and its abbreviation.
func (g *guest) zoneAt(args quickjs.Args) (quickjs.Value, error) {
	zone, err := g.zone(string(g.vm.Bytes(args[0])))
	if err != nil {
		return quickjs.Undefined, err
	}
	abbreviation, offset := time.UnixMilli(args[1].Int()).In(zone).Zone()
	return g.vm.NewArray(quickjs.Int(int64(offset)), g.vm.NewString([]byte(abbreviation))), nil
}

// collate takes a BCP 47 tag and two strings, and returns -1, 0 or 1.
func (g *guest) collate(args quickjs.Args) (quickjs.Value, error) {
	name := g.vm.Bytes(args[0])
	collator, known := g.collators[string(name)]
	if !known {
		tag, err := language.Parse(string(name))
		if err != nil {
			return quickjs.Undefined, fmt.Errorf(`unknown locale %.60q; use a tag such as "de-DE"`, name)
		}
		collator = collate.New(tag)
		remember(&g.collators, string(name), collator)
	}
	return quickjs.Int(int64(collator.Compare(g.vm.Bytes(args[1]), g.vm.Bytes(args[2])))), nil
}
