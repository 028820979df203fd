package sandbox

import "log/slog"

// The methods in this file serve a guest that is one long call, and that asks for its work from within a WASI stream.

// Lap marks the start of a new piece of work, so that a later trap does not blame what came before.
func (in *Instance) Lap() {
	in.output.flush()
	in.output.reset()
	in.memory.refused = false
}

// LogLine does what the import log does.
func (in *Instance) LogLine(level slog.Level, line []byte) { in.config.Log.print(level, line) }
