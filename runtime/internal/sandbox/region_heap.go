//go:build !linux && !darwin

package sandbox

// A region is a slice in Go's heap.
type region []byte

func reserve(int) (region, error) { return region{}, nil }

func (r *region) grow(size int) []byte {
	*r = append(*r, make([]byte, size-len(*r))...)
	return (*r)[:size:size]
}

func (r *region) free() { *r = nil }
