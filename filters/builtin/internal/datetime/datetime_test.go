package datetime

import (
	"strings"
	"testing"
	"time"
)

var now = time.Date(2026, 1, 10, 0, 0, 0, 0, time.UTC)

func TestFormats(t *testing.T) {
	paris, _ := Zone("Europe/Paris")
	for _, c := range [][3]string{ // format, text, and the time in UTC or "" for none
		{"ISO8601", "2026-01-02T03:04:05,678-01:30", "2026-01-02T04:34:05.678Z"},
		{"ISO8601", " 2026-07-02 03:04\r", "2026-07-02T01:04:00Z"},
		{"ISO8601", "2026-02-29", ""},
		{"RFC3339", "2026-01-02T03:04:05", ""},
		{"RFC1123", "Fri, 02 Jan 2026 03:04:05 GMT", "2026-01-02T03:04:05Z"},
		{"RFC1123", "Sun, 25 Oct 2026 02:30:00 CEST", "2026-10-25T00:30:00Z"},
		{"RFC1123", "Sun, 25 Oct 2026 02:30:00 CET", "2026-10-25T01:30:00Z"},
		{"RFC1123", "Fri, 02 Jan 2026 03:04:05 CST", ""},
		{"HTTPDATE", "02/jan/2026:03:04:05 +0000", "2026-01-02T03:04:05Z"},
		{"SYSLOG", "Jan  2 03:04:05", "2026-01-02T02:04:05Z"},
		{"SYSLOG", "Dec 31 23:00:00", "2025-12-31T22:00:00Z"},
		{"SYSLOG", "Feb 29 12:00:00", "2024-02-29T11:00:00Z"},
		{"UNIX", "-0.25", "1969-12-31T23:59:59.75Z"},
		{"UNIX", "1767323045000", ""},
		{"UNIX", "1.", ""},
		{"UNIX_MS", "1767323045678.5", "2026-01-02T03:04:05.6785Z"},
		{"UNIX_NS", "1767323045000000001", "2026-01-02T03:04:05.000000001Z"},
		{"yyyyMMddHHmmssSSS", "20260102030405678", "2026-01-02T02:04:05.678Z"},
		{"M/d/yy h:mm a ZZZ", "1/2/99 12:04 am Asia/Tokyo", "1999-01-01T15:04:00Z"},
		{"M/d/yy h:mm a ZZZ", "1/2/26 1:04 PM Nowhere", ""},
		{"EEEE, MMMM d, YYYY 'at 1 o''clock' a hZZ", "Friday, January 2, 2026 at 1 o'clock PM 1Z", "2026-01-02T13:00:00Z"},
		{"yyyy-DDD kk", "2024-366 24", "2024-12-30T23:00:00Z"},
		{"yyyy-DDD", "2026-366", ""},
		{"yyyy-MM-dd", "2026-01-02 and more", ""},
	} {
		p, err := NewParser(c[0])
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if parsed, err := p.Parse([]byte(c[1]), paris, now); err == nil {
			got = parsed.UTC().Format(time.RFC3339Nano)
		}
		if got != c[2] {
			t.Errorf("%q: got %q", c, got)
		}
	}
}

func TestBadFormats(t *testing.T) {
	for format, want := range map[string]string{
		"yyyy-MM-ddTHH": "single quotes", "yyyy 'at": "not closed", "2006-01-02": "no letters",
		"yyyy-mm-dd": "the month is MM", "YYYY-MM-DD": "write dd",
	} {
		if _, err := NewParser(format); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", format, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("yyyy-MM-dd'T'HH:mm:ss.SSSZ", "2026-01-02T03:04:05.678Z")
	f.Add("UNIX_MS", "-1.5")
	f.Add("EEE MMM d h a z", "Fri Jan 2 3 PM UTC")
	f.Fuzz(func(t *testing.T, format, text string) {
		p, err := NewParser(format)
		if err != nil {
			return
		}
		if got, err := p.Parse([]byte(text), time.UTC, now); err == nil && (got.Year() < -1 || got.Year() > 10000) {
			t.Errorf("got %v", got)
		}
	})
}
