package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"
)

// repeatWindow is how long a repeat of the first interrupt counts as the same one. timeout(1) and some supervisors
// signal the process, and then its whole group.
const repeatWindow = time.Second

// untilInterrupted returns a context that the first SIGINT or SIGTERM ends. One that comes after repeatWindow ends
// the process.
func untilInterrupted() context.Context {
	ctx, stopCatching := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() { time.AfterFunc(repeatWindow, stopCatching) })
	return ctx
}

// abortOnCrash makes a panic, a lack of memory or SIGQUIT end the process by SIGABRT. Go would exit with 2, which
// tells a supervisor that the config is wrong and a restart is of no use.
func abortOnCrash() {
	if os.Getenv("GOTRACEBACK") == "crash" {
		return // the user wants a core dump too
	}
	debug.SetTraceback("crash")
	// A core dump would hold events and secrets. Reading this limit and lowering it cannot fail.
	var core syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_CORE, &core)
	core.Cur = 0
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &core)
}
