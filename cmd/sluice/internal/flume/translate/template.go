package translate

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var escape = regexp.MustCompile(`%(?:[\w%]|\{[\w.-]+\}|\[\w+\])?`)

// template rewrites a text with Flume's escapes, where a missing header is empty and a lone % is itself.
func (s *scope) template(key, text string) string {
	text = escape.ReplaceAllStringFunc(text, func(match string) string {
		switch {
		case match == "%":
			return "%%"
		case match[1] == '{':
			return strings.TrimSuffix(match, "}") + ":-}"
		case strings.ContainsAny(match[1:2], "%[aAbBcdDeHIjklmMnpsStyYz"):
			return match
		}
		s.warn(key, "%s is not an escape, and stands for nothing", match)
		return ""
	})
	return escapeDollars(text)
}

// literal keeps a text from being read as a template.
func literal(text string) string { return escapeDollars(strings.ReplaceAll(text, "%", "%%")) }

var dollarName = regexp.MustCompile(`\$\w`)

// escapeDollars keeps $NAME as text, which it is in Flume. A template would refuse it as another tool's spelling.
func escapeDollars(text string) string { return dollarName.ReplaceAllString(text, "%$0") }

// localZone returns the time zone that Flume's JVM would use.
func (t *translation) localZone() string { return zone(cmp.Or(t.System["user.timezone"], "local")) }

var wholeHours = regexp.MustCompile(`^GMT([+-]\d\d?)(?::?00)?$`)

// zone returns the IANA name for one of Java's.
func zone(java string) string {
	if match := wholeHours.FindStringSubmatch(java); match != nil {
		hours, _ := strconv.Atoi(match[1]) // it is digits
		return fmt.Sprintf("Etc/GMT%+d", -hours)
	}
	short := map[string]string{
		"CTT": "Asia/Shanghai", "JST": "Asia/Tokyo", "IST": "Asia/Kolkata", "PST": "America/Los_Angeles", "CST": "America/Chicago",
		"GMT+05:30": "Asia/Kolkata", "GMT+5:30": "Asia/Kolkata",
	}
	return cmp.Or(short[java], java)
}

// hdfsClock reads the keys that govern a path's time escapes.
func (s *scope) hdfsClock() {
	name := zone(s.text("hdfs.timeZone", s.localZone()))
	if _, err := time.LoadLocation(name); err != nil && strings.Contains(name, "/") {
		s.warn("hdfs.timeZone", "there is no time zone %q, so as in Flume it is UTC", name)
		name = "UTC"
	}
	s.Set("time_zone", name)
	if s.boolean("hdfs.useLocalTimeStamp", false) {
		s.Set("path_time", "now")
	}
	if !s.boolean("hdfs.round", false) {
		s.warnUnsupported("hdfs.roundValue", "hdfs.round is not true")
		s.warnUnsupported("hdfs.roundUnit", "hdfs.round is not true")
		return
	}
	unit := time.Second
	most := 60
	switch name := s.text("hdfs.roundUnit", "second"); strings.ToLower(name) {
	case "second":
	case "minute":
		unit = time.Minute
	case "hour":
		unit = time.Hour
		most = 24
	default:
		s.warn("hdfs.roundUnit", "hdfs.roundUnit is %q, not second, minute or hour; as in Flume, nothing is rounded", name)
		s.markUsed("hdfs.roundValue")
		return
	}
	value := s.integer("hdfs.roundValue", 1)
	if value < 1 || value > most {
		s.leaveOut("hdfs.roundValue", "hdfs.roundValue is %d, not from 1 to %d", value, most)
		return
	}
	s.Set("round", time.Duration(value)*unit)
}
