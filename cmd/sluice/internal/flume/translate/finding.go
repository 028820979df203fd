package translate

import (
	"fmt"
	"slices"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/properties"
)

// Level says how much a finding matters.
type Level string

const (
	// Note needs no action.
	Note Level = "note"
	// Warning is about something that is ignored, left out, or done in another way.
	Warning Level = "warning"
	// Refusal keeps the agent from running.
	Refusal Level = "error"
)

// Finding is something that a person should know. Its text may have several lines.
type Finding struct {
	properties.Place
	Level Level
	Text  string
}

func (f Finding) String() string { return fmt.Sprintf("%s: %s: %s", f.Place, f.Level, f.Text) }

func (t *translation) report(level Level, place properties.Place, format string, args ...any) {
	if f := (Finding{place, level, fmt.Sprintf(format, args...)}); !slices.Contains(t.findings, f) {
		t.findings = append(t.findings, f)
	}
}

func (t *translation) refused() bool {
	return slices.ContainsFunc(t.findings, func(f Finding) bool { return f.Level == Refusal })
}

func (s *scope) reportKey(level Level, key, format string, args ...any) {
	s.report(level, s.place(key), "%s: %s", s.label, fmt.Sprintf(format, args...))
}

func (s *scope) note(key, format string, args ...any) { s.reportKey(Note, key, format, args...) }
func (s *scope) warn(key, format string, args ...any) { s.reportKey(Warning, key, format, args...) }

// refuse reports something that Flume can run and Sluice cannot. It keeps the agent from running.
func (s *scope) refuse(key, format string, args ...any) {
	s.reportKey(Refusal, key, format, args...)
	s.refusedHere = true
}

// leaveOut reports a mistake for which Flume would drop the component and run the rest. The translation does the same.
func (s *scope) leaveOut(key, format string, args ...any) {
	s.warn(key, "%s. As in Flume, %s is left out", fmt.Sprintf(format, args...), s.component)
	s.leftOut = true
}

// warnUnsupported warns if a key is set that Sluice cannot honour. instead says what happens instead.
func (s *scope) warnUnsupported(key, instead string) {
	if s.text(key, "") != "" {
		s.warn(key, "%s has no effect: %s", key, instead)
	}
}

// ignoreTuning accepts keys that only tune how Flume works inside. One note lists them all.
func (s *scope) ignoreTuning(keys ...string) {
	for _, key := range keys {
		if p := s.lookUp(key); p != nil {
			s.tuning = append(s.tuning, p)
		}
	}
}
