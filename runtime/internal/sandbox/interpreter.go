package sandbox

import (
	"log/slog"

	"github.com/tetratelabs/wazero/api"
)

// Log logs a line of the guest's, at the rate that all its lines share.
func (in *Instance) Log(level slog.Level, line []byte) { in.config.Log.print(level, line) }

// OutOfMemory reports whether the guest has asked for more than its limit, in the current call.
func (in *Instance) OutOfMemory() bool { return in.memory.refused }

// Lap marks the start of a new piece of work within one long call, so that a later trap does not blame what came before.
func (in *Instance) Lap() {
	in.output.flush()
	in.output.reset()
	in.memory.refused = false
}

// CallWithin runs a function of the guest from one of its imports, under the limits of the call that is under way.
// Outside a call, it is only for functions that are sure to be quick. stack holds the arguments, and then the results.
func (in *Instance) CallWithin(f api.Function, stack []uint64) error {
	return f.CallWithStack(in.within, stack)
}
