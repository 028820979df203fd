package listen

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const kernelCountsDrops = true

// kernelDrops returns how many datagrams the socket has dropped. Unlike SO_RXQ_OVFL, SO_MEMINFO tells without
// waiting for the next one to arrive.
func kernelDrops(fd uintptr) (uint32, error) {
	var info [unix.SK_MEMINFO_VARS]uint32
	size := uint32(unsafe.Sizeof(info))
	_, _, errno := unix.Syscall6(unix.SYS_GETSOCKOPT, fd, unix.SOL_SOCKET, unix.SO_MEMINFO,
		uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
	if errno != 0 {
		return 0, errno
	}
	return info[unix.SK_MEMINFO_DROPS], nil
}
