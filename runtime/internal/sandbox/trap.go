package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/tetratelabs/wazero/sys"

	"github.com/sluice-stream/sluice/pipeline"
)

const maxStackBytes = 4 << 10

// StartTimeouts is how many timeouts an instance may take to start, since it may load lookup files or a script.
const StartTimeouts = 10

// ErrTimeout is the cause of a [Trap] whose call ran out of time.
var ErrTimeout = errors.New("timed out")

// WithTimeout returns a context for calls that must all be over within limit.
func WithTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, Timeout(limit))
}

// Timeout returns the cause for a call that took longer than limit.
func Timeout(limit time.Duration) error { return timeoutError(limit) }

type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("timed out after %s; fix the filter or raise timeout", time.Duration(e))
}

func (timeoutError) Unwrap() error { return ErrTimeout }

// A Trap is a guest's failure, after which its instance must be replaced.
type Trap struct {
	// Module is nil if it is an interpreter, whose name would tell the author of a script nothing.
	Module *Module
	Cause  error
	// Output is what the guest printed during the call, such as a panic's message.
	Output string
	// Stack names the guest's functions, innermost first.
	Stack string
	// Success is set if the guest exited with code 0, which is no failure for a program.
	Success bool
}

// Error marks the guest's output as private, since that may quote any event that the instance has seen.
func (t *Trap) Error() string { return t.describe(pipeline.Private(t.Output), t.Stack) }

func (t *Trap) describe(output, stack string) string {
	text := t.Cause.Error()
	if t.Module != nil {
		text = fmt.Sprintf("module %s: %s", t.Module, text)
	}
	if t.Output != "" {
		text += ": " + output
	}
	if stack != "" {
		text += "\nwasm stack:\n" + stack
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// Reason returns the text of a guest's failure for the event that caused it. Like the event, all of it is private,
// so the guest's output is not marked.
func Reason(err error) string {
	if t, ok := errors.AsType[*Trap](err); ok {
		return t.describe(t.Output, t.Stack)
	}
	return err.Error()
}

// Summary returns the text of a guest's failure in one line, with the guest's output marked as private.
func Summary(err error) string {
	if t, ok := errors.AsType[*Trap](err); ok {
		line, _, _ := strings.Cut(t.Output, "\n")
		return t.describe(pipeline.Private(line), "")
	}
	return err.Error()
}

func (t *Trap) Unwrap() error { return t.Cause }

// Fault returns the trap for a guest that returned but broke its protocol.
func (in *Instance) Fault(cause error) *Trap {
	return &Trap{Module: in.module, Cause: cause, Output: in.output.String()}
}

// trap explains wazero's error, which may be nil if the call was interrupted.
func (in *Instance) trap(err, interruption error) *Trap {
	t := &Trap{Module: in.module, Cause: interruption, Output: in.output.String()}
	if err == nil {
		return t
	}
	exit, exited := errors.AsType[*sys.ExitError](err)
	t.Success = exited && exit.ExitCode() == 0 && interruption == nil
	message, stack, _ := strings.Cut(err.Error(), "\nwasm stack trace:\n")
	message = strings.TrimSuffix(strings.TrimPrefix(message, "wasm error: "), " (recovered by wazero)")
	if interruption != nil && message == "unreachable" {
		_, stack, _ = strings.Cut(stack, "\n") // the guard's own frame
	}
	t.Stack = stack[:min(len(stack), maxStackBytes)]
	switch {
	case interruption != nil:
	case in.memory.refused:
		t.Cause = fmt.Errorf("ran out of its %s of memory; fix the filter or raise memory_limit (%s)",
			humanize.IBytes(uint64(in.config.MemoryLimit)), message)
	default:
		t.Cause = fmt.Errorf("trapped (%s)", message)
	}
	return t
}
