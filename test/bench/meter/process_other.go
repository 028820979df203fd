//go:build !linux

package meter

import "syscall"

func orphanless() *syscall.SysProcAttr { return nil }
