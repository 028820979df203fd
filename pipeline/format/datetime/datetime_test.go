package datetime

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var now = time.Date(2026, 1, 10, 0, 0, 0, 0, time.UTC)

func TestFormats(t *testing.T) {
	for _, c := range [][3]string{ // format, text, and the time in UTC or "" for none
		{"ISO8601", "2026-01-02T03:04:05,678-01:30", "2026-01-02T04:34:05.678Z"},
		{"ISO8601", " 2026-07-02 03:04\r", "2026-07-02T01:04:00Z"},
		{"ISO8601", "2026-02-29", ""},
		{"RFC3339", "2026-01-02T03:04:05", ""},
		{"RFC1123", "Fri, 02 Jan 2026 03:04:05 GMT", "2026-01-02T03:04:05Z"},
		{"RFC1123", "Sun, 25 Oct 2026 02:30:00 CEST", "2026-10-25T00:30:00Z"},
		{"RFC1123", "Sun, 25 Oct 2026 02:30:00 CET", "2026-10-25T01:30:00Z"},
		{"RFC1123", "Fri, 02 Jan 2026 03:04:05 +0100", "2026-01-02T02:04:05Z"},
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
		{"ISO8601", "2026", "2025-12-31T23:00:00Z"},
		{"ISO8601", "2026-03", "2026-02-28T23:00:00Z"},
		{"ISO8601", "2026-032T10Z", "2026-02-01T10:00:00Z"},
		{"ISO8601", "2020-W53-5T10:30.5+01", "2021-01-01T09:30:30Z"},
		{"ISO8601", "2026-01-02t10.25z", "2026-01-02T10:15:00Z"},
		{"ISO8601", "20260102T030405.5Z", "2026-01-02T03:04:05.5Z"},
		{"ISO8601", "2026-01-02 03:04:05.123456789 UTC", "2026-01-02T03:04:05.123456789Z"},
		{"ISO8601", "2026-01-02 03:04:05 -0800", "2026-01-02T11:04:05Z"},
		{"ISO8601", "20260102", ""},
		{"ISO8601", "2026-10-25 02:30", "2026-10-25T00:30:00Z"}, // shown twice
		{"ISO8601", "2026-03-29 02:30", "2026-03-29T01:30:00Z"}, // skipped
		{"ISO8601", "2026-03-29 03:00", "2026-03-29T01:00:00Z"},
		{"UNIX", "1.767323045678901E9", "2026-01-02T03:04:05.678901Z"},
		{"UNIX", "1e99", ""},
		{"UNIX_MS", "5", "1970-01-01T00:00:00.005Z"},
		{"TAI64N", "@40000000695735af00000007", "2026-01-02T03:04:05.000000007Z"},
		{"TAI64N", "40000000695735afffffffff", ""},
		{"xxxx-'W'ww-e Z", "2026-W01-1 Z", "2025-12-29T00:00:00Z"},
		{"xxww EEE Z", "2053 Sun Z", "2021-01-03T00:00:00Z"},
		{"xxxx-ww", "2025-53", ""},
		{"G CC yy-MM Z", "AD 19 05-06 Z", "1905-06-01T00:00:00Z"},
		{"d.M.yy Z", "2.1.2026 +01:00:30", "2026-01-01T22:59:30Z"},
		{"d.M.yyyy", "2.1.26", ""},
		{"yyyy HmmZ", "2026 930Z", "2026-01-01T09:30:00Z"},
		{"yyyy HmmZ", "2026 1030Z", "2026-01-01T10:30:00Z"},
		{"yyyyddMMM'T'HHZ", "202603SepT10Z", "2026-09-03T10:00:00Z"},
		{"[yyyy-MM-dd HH:mm Z]", "[2026-01-02 03:04 Z]", "2026-01-02T03:04:00Z"},
		{"yyyy-MM-dd[ HH:mm[:ss]][Z]", "2026-01-02 03:04Z", "2026-01-02T03:04:00Z"},
		{"yyyy-MM-dd[ HH:mm[:ss]][Z]", "2026-01-02 03:04:05", "2026-01-02T02:04:05Z"},
		{"yyyy-MM-dd[ HH:mm[:ss]][Z]", "2026-01-02", "2026-01-01T23:00:00Z"},
		{"yyyy'['MM']'", "202601", ""},
	} {
		if got, _ := read(t, "en", "Europe/Paris", c[0], c[1]); got != c[2] {
			t.Errorf("%q: got %q", c, got)
		}
	}
}

// read returns the time in UTC, or why there is none.
func read(t *testing.T, language, zoneName, format, text string) (string, error) {
	t.Helper()
	locale, err := NewLocale(language)
	if err != nil {
		t.Fatal(err)
	}
	zone, err := Zone(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	p, err := locale.NewParser(format)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := p.Parse([]byte(text), zone, now)
	if err != nil {
		return "", err
	}
	return parsed.UTC().Format(time.RFC3339Nano), nil
}

func TestZonesAsJavaPrintsThem(t *testing.T) {
	for _, c := range [][3]string{ // the configured zone, the date's zone, and the time in UTC or "" for none
		{"UTC", "PDT", "10:04"}, {"Asia/Tokyo", "PDT", "10:04"}, {"America/Los_Angeles", "PST", "11:04"},
		{"UTC", "CEST", "01:04"}, {"UTC", "GMT-03:30", "06:34"}, {"UTC", "-03", "06:04"},
		{"UTC", "CST", "09:04"}, {"Asia/Shanghai", "CST", "19:04"},
		{"UTC", "IST", ""}, {"Asia/Kolkata", "IST", "21:34"}, {"Europe/Dublin", "IST", "02:04"},
		{"Asia/Dubai", "GST", "23:04"}, {"+03:00", "AST", "00:04"}, {"UTC", "XYZ", ""},
	} {
		got, err := read(t, "en", c[0], "EEE MMM dd HH:mm:ss zzz yyyy", "Fri Jul 03 03:04:05 "+c[1]+" 2026")
		if c[2] == "" && !errors.Is(err, errAbbreviation) || c[2] != "" && !strings.HasSuffix(got, "T"+c[2]+":05Z") {
			t.Errorf("%q: got %q, %v", c, got, err)
		}
	}
}

func TestOldAndNewSpellingsOfAMonth(t *testing.T) {
	for language, spellings := range map[string][]string{
		"de_DE.UTF-8": {"Mär", "Mär.", "Mrz", "März", "MÄRZ", "Mar"},
		"fr":          {"mars"}, "pt-BR": {"mar.", "março"}, "ru": {"марта", "МАРТ", "мар."},
		"ja": {"3月"}, "no": {"mars"}, "el": {"ΜΆΡΤΙΟΣ"}, "vi": {"thg 3"},
	} {
		for _, month := range spellings {
			for _, separator := range []string{" ", "."} {
				format := strings.Join([]string{"d", "MMM", "yyyy"}, separator)
				text := strings.Join([]string{"15", month, "2026"}, separator)
				if got, err := read(t, language, "UTC", format, text); got != "2026-03-15T00:00:00Z" {
					t.Errorf("%s, %s: got %q, %v", language, text, got, err)
				}
			}
		}
	}
}

func TestNoSpellingHasTwoMeanings(t *testing.T) {
	for _, language := range languages() {
		locale, _ := NewLocale(language)
		for _, kind := range []names{locale.months, locale.days, locale.halves, locale.eras} {
			meanings := map[string]int{}
			for _, s := range slices.Concat(kind[:]...) {
				if other, seen := meanings[string(s.letters)]; seen && other != s.value {
					t.Errorf("%s: %q is both %d and %d", language, string(s.letters), other, s.value)
				}
				meanings[string(s.letters)] = s.value
			}
		}
	}
}

func TestWrongZonesDoNotGrowTheCache(t *testing.T) {
	for i := range 2 * maxCachedZones {
		if _, err := EventZone([]byte("Nowhere/" + strconv.Itoa(i))); err == nil {
			t.Fatal("found a zone that does not exist")
		}
	}
	if zones.Len() > maxCachedZones {
		t.Errorf("%d zones are cached", zones.Len())
	}
}

func TestParsingAllocatesNothing(t *testing.T) {
	paris, _ := Zone("Europe/Paris")
	p, _ := NewParser("UNIX", "TAI64N", "ISO8601", "HTTPDATE", "SYSLOG", "RFC1123", "yyyy ZZZ")
	for _, text := range []string{
		"1.5", "2026-01-02 03:04", "02/Jan/2026:03:04:05 +0100", "Jan  2 03:04:05", "Fri, 02 Jan 2026 03:04:05 PST", "2026 Asia/Tokyo",
	} {
		input := []byte(text)
		allocations := testing.AllocsPerRun(10, func() {
			if _, err := p.Parse(input, paris, now); err != nil {
				t.Fatal(err)
			}
		})
		if allocations > 0 {
			t.Errorf("%s: %v allocations", text, allocations)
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
	f.Add("ISO8601", "2026-W01-5T03:04,5+01:00")
	f.Add("TAI64N", "@40000000695735af00000007")
	f.Add("xx[ww[e]] G C ZZZ", "26015 AD 20 Asia/Tokyo")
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
