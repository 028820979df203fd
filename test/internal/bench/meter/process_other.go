//go:build !linux

package meter

import "syscall"

func dieWithParent() *syscall.SysProcAttr { return nil }

// Cores returns nil, because only Linux tells.
func Cores() []string { return nil }
