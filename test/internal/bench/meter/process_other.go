//go:build !linux

package meter

import "syscall"

func orphanless() *syscall.SysProcAttr { return nil }

// Cores knows of none.
func Cores() []string { return nil }
