package expression

import "time"

// asTime returns a time as it is, and a text as the time that it spells.
func (v value) asTime() (_ value, ok bool) {
	if v.kind != textKind {
		return v, v.kind == timeKind
	}
	t, err := time.Parse(time.RFC3339, string(v.text))
	return timeValue(t), err == nil
}

// asDuration returns a duration as it is, and a text as the duration that it spells.
func (v value) asDuration() (_ value, ok bool) {
	if v.kind != textKind {
		return v, v.kind == durationKind
	}
	d, err := time.ParseDuration(string(v.text))
	return durationValue(d), err == nil
}
