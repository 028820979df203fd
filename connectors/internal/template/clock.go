package template

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // zones must work in a container that has only the binary
)

// Clock holds the config keys that govern time escapes. Embed it in a sink. The zero value is UTC, unrounded.
type Clock struct {
	TimeZone Zone          `toml:"time_zone" default:"UTC"`
	Round    time.Duration `toml:"round" default:"1s" min:"1s" max:"24h"`
	// Present makes time escapes use the moment of writing, whatever an event says.
	Present bool
}

// In returns t in the clock's zone.
func (c Clock) In(t time.Time) time.Time { return t.In(cmp.Or(c.TimeZone.location, time.UTC)) }

// Zone is a time zone in a config: "UTC", "local" or an IANA name.
type Zone struct{ location *time.Location }

// UnmarshalText parses a config's value.
func (z *Zone) UnmarshalText(text []byte) (err error) {
	switch name := string(text); strings.ToLower(name) {
	case "utc":
		z.location = time.UTC
	case "local":
		z.location = time.Local
	default:
		if z.location, err = time.LoadLocation(name); err != nil {
			return fmt.Errorf(`unknown time zone %q; write "UTC", "local" or a name such as "Europe/Paris" (capitals matter)`, name)
		}
	}
	return nil
}

// at returns the time in the zone, rounded down. Rounding starts afresh each minute, hour or day: the shortest of
// them that holds Round.
func (c Clock) at(second int64) time.Time {
	t := c.In(time.Unix(second, 0))
	step := int(c.Round / time.Second)
	if step <= 1 {
		return t
	}
	h, m, s := t.Clock()
	excess := s
	if step > 60 {
		excess += m * 60
	}
	if step > 3600 {
		excess += h * 3600
	}
	excess %= step
	rounded := t.Add(-time.Duration(excess) * time.Second)
	if start, _ := t.ZoneBounds(); !start.IsZero() && rounded.Before(start) {
		// The clocks changed in between: count back on the wall clock. If they skipped that time, take the change.
		year, month, day := t.Date()
		rounded = time.Date(year, month, day, h, m, s-excess, 0, t.Location())
		if rh, rm, rs := rounded.Clock(); (h-rh)*3600+(m-rm)*60+s-rs != excess {
			return start
		}
	}
	return rounded
}

var layouts = map[byte]string{
	'Y': "2006", 'y': "06", 'm': "01", 'n': "1", 'd': "02", 'e': "2", 'j': "002",
	'H': "15", 'I': "03", 'l': "3", 'M': "04", 'S': "05", 'p': "PM", 'z': "-0700",
	'a': "Mon", 'A': "Monday", 'b': "Jan", 'B': "January", 'c': "Mon Jan 2 15:04:05 2006", 'D': "01/02/06",
}

func isCalendar(verb byte) bool { return strings.IndexByte("ksGgV", verb) >= 0 || layouts[verb] != "" }

func appendCalendar(dst []byte, verb byte, t time.Time) []byte {
	switch verb {
	case 'k':
		return strconv.AppendInt(dst, int64(t.Hour()), 10)
	case 's':
		return strconv.AppendInt(dst, t.Unix(), 10)
	case 'G':
		return thursdayOf(t).AppendFormat(dst, layouts['Y'])
	case 'g':
		return thursdayOf(t).AppendFormat(dst, layouts['y'])
	case 'V':
		_, week := t.ISOWeek()
		return append(dst, byte('0'+week/10), byte('0'+week%10))
	}
	return t.AppendFormat(dst, layouts[verb])
}

// thursdayOf returns the day that decides to which year t's ISO week belongs.
func thursdayOf(t time.Time) time.Time {
	sinceMonday := (int(t.Weekday()) + 6) % 7
	year, month, day := t.Date()
	return time.Date(year, month, day-sinceMonday+3, 0, 0, 0, 0, time.UTC)
}
