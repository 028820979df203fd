//go:build !linux

package file

import "os"

func startWriteback(*os.File) {}
