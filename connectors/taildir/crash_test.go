package taildir

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

// remains is what a kill leaves behind a file channel.
type remains struct {
	origins map[string]origin
	events  int
}

// possibleRemains returns all that a kill could leave of a run. The agent saves all origins at moments of its own
// choosing, and before the first send of a new one. In between, each send stores the position and the state of its
// own origin, and takes that state as late as the channel does the events.
func possibleRemains(history []moment) []remains {
	distinct := map[string]remains{}
	add := func(origins map[*origin]origin, events int) {
		left := remains{map[string]origin{}, events}
		for _, o := range origins {
			left.origins[o.key] = o
		}
		distinct[fmt.Sprint(left)] = left
	}
	for i, saved := range history {
		stored := maps.Clone(saved.origins)
		for _, killed := range history[i:] {
			if sender := killed.sender; sender != nil {
				if _, known := stored[sender]; !known {
					break
				}
				stored[sender] = killed.origins[sender]
			}
			add(stored, killed.events)
			for o, latest := range killed.origins {
				if stored[o].next > 0 {
					late := maps.Clone(stored)
					late[o] = latest
					add(late, killed.events)
				}
			}
		}
	}
	return slices.Collect(maps.Values(distinct))
}

// rotate does to a.log what logrotate does with these directives.
func (f files) rotate(directives string) {
	exists := func(name string) bool {
		_, err := os.Stat(f.path(name))
		return err == nil
	}
	f.tick()
	if strings.Contains(directives, "delaycompress") && exists("a.log.1") {
		f.compress("a.log.1")
	}
	for n := 3; n > 0; n-- {
		for _, suffix := range []string{"", ".gz"} {
			if name := fmt.Sprint("a.log.", n, suffix); exists(name) {
				f.rename(name, fmt.Sprint("a.log.", n+1, suffix))
			}
		}
	}
	if strings.Contains(directives, "copytruncate") {
		content, err := os.ReadFile(f.path("a.log"))
		f.must(err)
		f.write("a.log.1", string(content))
	} else {
		f.rename("a.log", "a.log.1")
	}
	f.overwrite("a.log", "")
	if strings.Contains(directives, " compress") {
		f.compress("a.log.1")
	}
	f.tick()
}

// expectTheSameAfterAnyKill drains once from each state that a kill could have left of the recorded history.
func (r *rig) expectTheSameAfterAnyKill() {
	whole := r.in
	for _, left := range possibleRemains(whole.history) {
		r.in = &intake{size: whole.size, origins: map[string]*origin{}, events: pipeline.NewBatch()}
		r.in.events.Append(whole.events, 0, left.events)
		for key, o := range left.origins {
			o.in = r.in
			r.in.origins[key] = &o
		}
		r.draining = true
		r.start()
		r.awaitEnd()
		if got := r.bodies(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(r.want))) {
			r.t.Errorf("a kill after %d events gives %q", left.events, got)
		}
		r.expectLosses(0)
	}
}

func TestKillAtEachStepOfCarryingALineOverARotation(t *testing.T) {
	r := newRig(t, containers+"rotate_wait = '1ms'")
	r.in.size.Events = 1
	r.write("a.log", stderr+"F one\n")
	r.drain("one")
	r.write("a.log", stdout+"P first \n"+stderr+"F two\n")
	r.rotate("create")
	r.write("a.log", stderr+"F three\n"+stdout+"F half\n"+stderr+"F four\n")
	r.in.history = []moment{}
	r.drain("two", "three", "first half", "four")
	r.expectTheSameAfterAnyKill()
}

func TestKillAtEachStepOfFollowingARotation(t *testing.T) {
	ways := []string{
		"create", "create compress", "create delaycompress",
		"copytruncate", "copytruncate compress", "copytruncate delaycompress",
	}
	for _, way := range ways {
		for name, pattern := range map[string]string{"live": "a.log", "all": "*"} {
			t.Run(way+" "+name, func(t *testing.T) {
				t.Parallel()
				r := newRig(t, "rotate_wait = '1ms'\npaths = ['logs/"+pattern+"']")
				r.write("a.log", "one\n")
				r.drain("one")
				for _, line := range []string{"two\n", "three\n"} {
					r.write("a.log", line)
					r.rotate(way)
				}
				r.write("a.log", "four\n")
				r.in.history = []moment{}
				r.drain("two", "three", "four")
				r.expectTheSameAfterAnyKill()
			})
		}
	}
}

func TestFileThatHasSentNothingIsKnownAfterAKill(t *testing.T) {
	r := newRig(t, logs)
	r.write("a.log", "")
	r.in.history = []moment{}
	r.drain()
	clear(r.in.origins)
	for _, m := range r.in.history {
		if m.sender != nil { // only a send makes sure that the origins are saved
			for _, o := range m.origins {
				r.in.origins[o.key] = &o
			}
		}
	}
	r.tick()
	r.write("a.log", "one\n")
	r.rotate("copytruncate")
	r.draining = true
	r.start()
	r.awaitEnd()
	if got := r.bodies(); !slices.Equal(got, []string{"one"}) {
		t.Errorf("got %q, want the line that was rotated away", got)
	}
}
