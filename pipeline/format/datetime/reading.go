package datetime

import "time"

const secondsPerDay = 24 * 3600

// reading is what a text says. A part of the date that it does not give is 0.
type reading struct {
	century, year int
	month, day    int
	yearDay       int
	week, weekday int // as in ISO 8601, where Monday is 1
	hasYear       bool
	shortYear     bool // it had two digits
	weekYear      bool // it is the year that the week belongs to

	hour, minute, second int
	nanos                int64
	fullDay              bool // the hour is on a 24-hour clock
	afternoon            bool

	offset       int // seconds east of UTC
	hasOffset    bool
	abbreviation []byte
	zone         *time.Location
}

// time returns the moment that was read. now supplies what the year lacks.
func (r *reading) time(now time.Time) (time.Time, error) {
	switch {
	case r.century > 0 && (r.shortYear || !r.hasYear):
		return r.timeInYear(r.century*100 + r.year)
	case r.shortYear:
		first := now.Year() - 80
		return r.timeInYear(first + (r.year-first%100+100)%100)
	case r.hasYear:
		return r.timeInYear(r.year)
	}
	// Logs are about the past, give or take a wrong clock. Eight years always hold a 29 February.
	latest := now.AddDate(0, 1, 0)
	lastYear := latest.Year()
	for year := lastYear; year >= lastYear-8; year-- {
		t, err := r.timeInYear(year)
		if err == nil && t.Before(latest) || err != nil && err != errMismatch { //nolint:errorlint // It is never wrapped.
			return t, err
		}
	}
	return time.Time{}, errMismatch
}

func (r *reading) timeInYear(year int) (_ time.Time, err error) {
	midnight, ok := r.date(year)
	if !ok {
		return time.Time{}, errMismatch
	}
	hour := r.hour
	if r.afternoon && !r.fullDay {
		hour += 12
	}
	clock := midnight.Unix() + int64(hour*3600+r.minute*60+r.second) + r.nanos/1e9
	offset := r.offset
	switch {
	case r.hasOffset:
	case r.abbreviation != nil:
		offset, err = abbreviationOffset(r.abbreviation, r.zone, clock)
	default:
		offset = clockOffset(r.zone, clock)
	}
	return time.Unix(clock-int64(offset), r.nanos%1e9), err
}

// date returns the start of the day as if it were in UTC, and whether there is such a day.
// A weekday counts only in a week date.
func (r *reading) date(year int) (_ time.Time, exists bool) {
	switch {
	case r.yearDay > 0:
		date := time.Date(year, 1, r.yearDay, 0, 0, 0, 0, time.UTC)
		return date, date.Year() == year
	case r.day == 0 && (r.week > 0 || r.weekYear && r.month == 0):
		week := max(r.week, 1)
		fourth := time.Date(year, 1, 4, 0, 0, 0, 0, time.UTC) // always in week 1
		sinceMonday := (int(fourth.Weekday()) + 6) % 7
		date := fourth.AddDate(0, 0, (week-1)*7+max(r.weekday, 1)-1-sinceMonday)
		_, actual := date.ISOWeek()
		return date, actual == week
	}
	date := time.Date(year, time.Month(max(r.month, 1)), max(r.day, 1), 0, 0, 0, 0, time.UTC)
	return date, r.day <= 28 || date.Day() == r.day
}
