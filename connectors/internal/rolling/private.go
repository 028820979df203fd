package rolling

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"syscall"

	"github.com/sluice-stream/sluice/pipeline"
)

// PublicError is an error of an [FS] whose text holds no name, so that anyone may see it.
type PublicError struct{ Err error }

func (p PublicError) Error() string { return p.Err.Error() }
func (p PublicError) Unwrap() error { return p.Err }

var publicErrors = []error{
	ErrChangedOutside, ErrBadName, ErrNotDirectory, ErrRefused, errTaken, fs.ErrPermission, fs.ErrNotExist, context.DeadlineExceeded,
}

// concealedError is an error that may quote a path that was made from headers. Only its cause is public.
type concealedError struct{ err error }

func (c concealedError) Unwrap() error { return c.err }

func (c concealedError) Error() string {
	cause := publicCause(c.err)
	if cause == "" {
		return pipeline.Private(c.err.Error())
	}
	return pipeline.Private(strings.TrimSuffix(c.err.Error(), ": "+cause)) + ": " + cause
}

// publicCause returns the part of an error that is known to hold no name, or nothing.
func publicCause(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	// A namenode's refusals have the name of a Java class.
	var remote interface{ Exception() string }
	if errors.As(err, &remote) {
		return remote.Exception()
	}
	if public, ok := errors.AsType[PublicError](err); ok {
		return public.Error()
	}
	for _, known := range publicErrors {
		if errors.Is(err, known) {
			return known.Error()
		}
	}
	return ""
}

func conceal(err error) error {
	if _, concealed := errors.AsType[concealedError](err); concealed || err == nil {
		return err
	}
	return concealedError{err}
}

// concealNames conceals an error if headers or fields have a part in this writer's paths.
func (w *Writer) concealNames(err error) error {
	if err == nil || len(w.buckets.Names()) == 0 {
		return err
	}
	return conceal(err)
}
