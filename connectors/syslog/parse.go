package syslog

import (
	"bytes"
	"net/netip"
	"time"
)

const (
	maxPriority = 191
	maxHostname = 255
	months      = "janfebmaraprmayjunjulaugsepoctnovdec"
)

// message is a syslog message, cut where Flume cuts it. Its slices point into the text.
type message struct {
	// priority is -1 if there is none. It may be known even when the rest is not valid.
	priority int
	valid    bool
	// The fields as they were written. Only RFC 5424 has a version.
	priorityText, version, stamp, host []byte
	// time is zero if the sender has no clock.
	time time.Time
	// rest is all that follows the host name.
	rest []byte
}

// parse reads the start of an RFC 3164 or RFC 5424 message. A time with no year or zone is completed from now.
func parse(text []byte, now time.Time) (m message) {
	m.priority = -1
	end := bytes.IndexByte(text[:min(len(text), len("<191>"))], '>')
	if end < 0 || text[0] != '<' {
		return m
	}
	priority, ok := number(text[1:end])
	if !ok || priority > maxPriority {
		return m
	}
	m.priority = priority
	m.priorityText = text[1:end]
	text = text[end+1:]

	if bytes.HasPrefix(text, []byte("1 ")) {
		m.version = text[:1]
		text = text[2:]
	}
	var rest []byte
	m.stamp, rest, _ = bytes.Cut(text, []byte(" "))
	switch {
	case m.version != nil && string(m.stamp) == "-":
	case m.version != nil || len(text) > 0 && isDigit(text[0]): // rsyslog forwards RFC 3164 with such a time
		ok = m.time.UnmarshalText(m.stamp) == nil
	default:
		m.time, rest, ok = cutStamp(text, now)
		m.stamp = bytes.TrimRight(text[:len(text)-len(rest)], " ")
	}
	m.host, m.rest, _ = bytes.Cut(rest, []byte(" "))
	m.valid = ok && isHostname(m.host)
	return m
}

// cutStamp reads a time such as "Oct  9 22:14:15 ". The text has no year, so it gets the latest year that puts it no
// more than a month after now.
func cutStamp(text []byte, now time.Time) (t time.Time, rest []byte, ok bool) {
	if len(text) < 4 || text[3] != ' ' {
		return t, nil, false
	}
	var month time.Month
	name := [3]byte{text[0] | 0x20, text[1] | 0x20, text[2] | 0x20}
	for i := range 12 {
		if string(name[:]) == months[3*i:3*i+3] {
			month = time.Month(i + 1)
		}
	}
	dayText, rest, _ := bytes.Cut(bytes.TrimPrefix(text[4:], []byte(" ")), []byte(" "))
	clock, rest, _ := bytes.Cut(rest, []byte(" "))
	if month == 0 || len(dayText) > 2 || len(clock) != len("15:04:05") || clock[2] != ':' || clock[5] != ':' {
		return t, nil, false
	}
	day, dayOK := number(dayText)
	hour, hourOK := number(clock[:2])
	minute, minuteOK := number(clock[3:5])
	second, secondOK := number(clock[6:])
	if !dayOK || !hourOK || !minuteOK || !secondOK || hour > 23 || minute > 59 || second > 59 {
		return t, nil, false
	}
	year, lastMonth, lastDay := now.Add(31 * 24 * time.Hour).Date()
	if month > lastMonth || month == lastMonth && day > lastDay {
		year--
	}
	t = time.Date(year, month, day, hour, minute, second, 0, now.Location())
	return t, rest, t.Month() == month // a day that the month lacks moves into another
}

// isHostname tells a host name from the tag, such as "su:" or "cron[12]", of a sender that leaves the name out.
func isHostname(word []byte) bool {
	if len(word) == 0 || len(word) > maxHostname {
		return false
	}
	for _, c := range word {
		if c <= ' ' || c > '~' || c == '[' {
			return false
		}
	}
	if word[len(word)-1] == ':' {
		_, err := netip.ParseAddr(string(word))
		return err == nil
	}
	return true
}

// number reads a few decimal digits.
func number(digits []byte) (n int, ok bool) {
	for _, c := range digits {
		if !isDigit(c) {
			return 0, false
		}
		n = 10*n + int(c-'0')
	}
	return n, len(digits) > 0
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
