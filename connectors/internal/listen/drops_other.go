//go:build !linux

package listen

import "errors"

const kernelCountsDrops = false

func kernelDrops(uintptr) (uint32, error) { return 0, errors.ErrUnsupported }
