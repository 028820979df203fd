//go:build !wasip1

package sluice

import "os"

// Outside Wasm, as in a unit test, log lines go to stderr and no lookup file is granted.

func hostLog(_ uint32, line string) { _, _ = os.Stderr.WriteString(line + "\n") }

func hostReadFile(string, *byte, uint32) int64 { return -1 }
