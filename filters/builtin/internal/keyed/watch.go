package keyed

import "log/slog"

// watchedEvents is how many events must lack a key before that looks like a mistake in the config.
const watchedEvents = 1000

// Watch warns once if the first events all lack their key, as they do when its field is mistyped.
type Watch struct {
	Log *slog.Logger
	// Warning says what becomes of such events, and which config key to check.
	Warning string

	keyless int
	done    bool
}

// Note takes note of an event.
func (w *Watch) Note(hasKey bool) {
	if w.done || hasKey {
		w.done = true
		return
	}
	w.keyless++
	if w.keyless == watchedEvents {
		w.done = true
		w.Log.Warn(w.Warning, "events", watchedEvents)
	}
}
