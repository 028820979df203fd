package expression

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sluice-stream/sluice/pipeline/clock"
	"github.com/sluice-stream/sluice/pipeline/format"
	"github.com/sluice-stream/sluice/pipeline/format/datetime"
)

var iso8601 = sync.OnceValue(func() *datetime.Parser {
	parser, _ := datetime.NewParser("ISO8601") // a named format cannot be wrong
	return parser
})

// asTime returns a time as it is, and a text as the time that it spells in ISO 8601. Digits alone are not one: they
// may count any unit.
func (v value) asTime() (_ value, ok bool) {
	if v.kind != textKind || bytes.IndexByte(v.text, '-') < 1 {
		return v, v.kind == timeKind
	}
	t, err := iso8601().Parse(v.text, time.UTC, time.Time{})
	return timeValue(t), err == nil
}

// asDuration returns a duration as it is, and a text such as "1h30m" or "7d" as the duration that it spells.
func (v value) asDuration() (_ value, ok bool) {
	if v.kind != textKind {
		return v, v.kind == durationKind
	}
	text := strings.TrimSpace(string(v.text))
	count, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		d, err := time.ParseDuration(text)
		return durationValue(d), err == nil
	}
	const day = 24 * time.Hour
	days, err := strconv.ParseUint(count, 10, 16) // at most 179 years
	if err != nil {
		return value{}, false
	}
	d, err := time.ParseDuration("0s" + rest)
	return durationValue(time.Duration(days)*day + d), err == nil && d <= math.MaxInt64-time.Duration(days)*day
}

// toDuration takes a number as seconds.
func toDuration(ev *Evaluator, args []value) value {
	if args[0].isBlank() {
		return value{}
	}
	if seconds, ok := args[0].asNumber(); ok {
		nanos := ev.calculate('*', seconds, integerValue(int64(time.Second)))
		if nanos.kind == floatKind {
			nanos = floatValue(math.Round(nanos.float()))
		}
		return ev.nanoseconds(nanos)
	}
	if d, ok := args[0].asDuration(); ok {
		return d
	}
	return ev.fail("the value is not a duration such as 250ms, 1h30m or 7d")
}

func now(*Evaluator, []value) value { return timeValue(clock.Now()) }

func eventTime(ev *Evaluator, _ []value) value {
	t, err := format.PreciseEventTime(ev.event)
	if err != nil {
		return ev.fail("%w", err)
	}
	return timeValue(t)
}

// zoneArgument compiles the third argument. An event may give an abbreviation, which a config may not.
func zoneArgument(c call) func(*Evaluator, []value) (*time.Location, bool) {
	if c.args[2].fixed != nil {
		return compiledArgument(c, 2, datetime.Zone)
	}
	return compiledArgument(c, 2, func(name string) (*time.Location, error) { return datetime.EventZone([]byte(name)) })
}

func parseTime(c call) runner {
	c = c.withDefaults("", "ISO8601", "UTC")
	parserOf := compiledArgument(c, 1, func(text string) (*datetime.Parser, error) { return datetime.NewParser(text) })
	zoneOf := zoneArgument(c)
	return func(ev *Evaluator, args []value) value {
		if args[0].kind == timeKind {
			return args[0]
		}
		parser, hasParser := parserOf(ev, args)
		zone, hasZone := zoneOf(ev, args)
		if !hasParser || !hasZone || args[0].isBlank() {
			return value{}
		}
		t, err := parser.Parse(ev.textOf(args[0]), zone, clock.Now())
		if err != nil && c.args[1].fixed == nil {
			return ev.fail("the date does not fit the format")
		}
		if err != nil {
			return ev.fail("%w", err)
		}
		return timeValue(t)
	}
}

func formatTime(c call) runner {
	c = c.withDefaults("", "", "UTC")
	formatterOf := compiledArgument(c, 1, datetime.NewFormatter)
	zoneOf := zoneArgument(c)
	return func(ev *Evaluator, args []value) value {
		formatter, hasFormatter := formatterOf(ev, args)
		zone, hasZone := zoneOf(ev, args)
		if !hasFormatter || !hasZone || args[0].isBlank() {
			return value{}
		}
		t, ok := args[0].asTime()
		if !ok {
			return ev.fail(`the value is not a time or an ISO 8601 text; read it first, as in parseTime(body.ts, "UNIX_MS")`)
		}
		start := len(ev.buffer)
		ev.buffer = formatter.Append(ev.buffer, t.time().In(zone))
		if formatter.IsCount {
			return ev.decode(ev.since(start))
		}
		return ev.made(textKind, start)
	}
}
