package listen

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// control calls use with a socket's descriptor, unless that is closed.
func control(socket syscall.Conn, use func(fd uintptr)) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(use)
	}
}

// readable reports whether a read or an accept would return without waiting.
func readable(socket syscall.Conn) (ready bool) {
	control(socket, func(fd uintptr) {
		fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		n, err := unix.Poll(fds, 0)
		for errors.Is(err, unix.EINTR) {
			n, err = unix.Poll(fds, 0)
		}
		ready = n > 0
	})
	return ready
}

// receiveBuffer returns the most bytes that the kernel holds for a socket.
func receiveBuffer(socket syscall.Conn) (size int) {
	control(socket, func(fd uintptr) {
		size, _ = unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVBUF) // every socket has this option
	})
	return size
}

func isTimeout(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }

// interruption ends a socket's blocked call when the source stops.
type interruption struct {
	cancel func() bool
	done   chan struct{}
}

func interruptAtStop(ctx context.Context, setDeadline func(time.Time) error) interruption {
	done := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		_ = setDeadline(time.Now()) // fails only once the socket is closed
		close(done)
	})
	return interruption{cancel, done}
}

// wait returns once the interruption has happened, and so cannot undo a later deadline.
func (i interruption) wait() { <-i.done }

// signal wakes the goroutine that waits on a channel of capacity one, now or later.
func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
