package cases

import (
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/sluice-stream/sluice/pipeline/admin"
)

// results holds the aspects of each event's result, or nil for an event that was not traced.
type results []aspects

// aspects holds the parts of a result as text, by name. They are compared one by one, so that a time in one header
// does not hide state that shows in another.
type aspects map[string]string

const absent = "(none)"

func (a aspects) get(name string) string {
	if value, ok := a[name]; ok {
		return value
	}
	return absent
}

func aspectsOf(e admin.Effect) aspects {
	outcome := "kept"
	if e.Failed {
		outcome = "failed"
	} else if e.Dropped {
		outcome = "dropped"
	}
	a := aspects{"outcome": outcome + ", with " + english.Plural(len(e.Out), "event", "") + " out"}
	for i, out := range e.Out {
		name := fmt.Sprint("output ", i+1, "'s ")
		a[name+"body"] = quote(string(out.Body))
		a[name+"route"] = fmt.Sprintf("%q", out.Routes)
		for _, header := range out.Headers {
			a[name+"header "+quote(string(header[0]))] = quote(string(header[1]))
		}
	}
	return a
}

// A difference is an aspect of one event's result, in which another run departs from the usual one.
type difference struct {
	run, event   int
	name         string
	usual, other string
}

func differences(usual results, others []results) (all []difference) {
	for run, other := range others {
		for event := range usual {
			for _, name := range append(sortedKeys(usual[event]), sortedKeys(other[event])...) {
				d := difference{run, event, name, usual[event].get(name), other[event].get(name)}
				if d.recurs(usual, others) {
					all = append(all, d)
				}
			}
		}
	}
	return all
}

// recurs reports whether the usual run has its earlier result again, and the other run again departs from it.
func (d difference) recurs(usual results, others []results) bool {
	first := usual[d.event]
	other := others[d.run][d.event]
	return first != nil && other != nil && first.get(d.name) == d.usual && other.get(d.name) != d.usual
}
