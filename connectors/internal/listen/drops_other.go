//go:build !linux

package listen

import "errors"

func kernelDrops(uintptr) (uint32, error) { return 0, errors.ErrUnsupported }
