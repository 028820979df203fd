//go:build linux || darwin

package sandbox

import "golang.org/x/sys/unix"

// A region is address space outside Go's heap. Only the pages that a guest touches
// are resident, growing copies nothing, and freeing gives them back at once.
type region []byte

func reserve(limit int) (region, error) {
	return unix.Mmap(-1, 0, limit, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
}

func (r *region) grow(size int) []byte { return (*r)[:size:size] }

func (r *region) free() {
	_ = unix.Munmap(*r) // fails only for what is not mapped
	*r = nil
}
