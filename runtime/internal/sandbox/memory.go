package sandbox

import (
	"encoding/binary"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tetratelabs/wazero/experimental"
)

// memory is an instance's linear memory and, for wazero, the allocator of it.
type memory struct {
	growing sync.Mutex // keeps peek from reading while the memory moves
	region  region
	bytes   []byte
	limit   uint64
	used    *atomic.Int64
	refused bool // the guest asked for more than the limit
}

func newMemory(limit int64, used *atomic.Int64) (*memory, error) {
	region, err := reserve(int(limit))
	if err != nil {
		return nil, fmt.Errorf("reserve the filter's memory_limit: %w", err)
	}
	return &memory{region: region, limit: uint64(limit), used: used}, nil
}

// Allocate implements [experimental.MemoryAllocator].
func (m *memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

// Reallocate implements [experimental.LinearMemory].
func (m *memory) Reallocate(size uint64) []byte {
	if size > m.limit {
		m.refused = true
		return nil
	}
	m.growing.Lock()
	defer m.growing.Unlock()
	m.used.Add(int64(size) - int64(len(m.bytes)))
	m.bytes = m.region.grow(int(size))
	return m.bytes
}

// peek reads a u32 while the guest may be running.
func (m *memory) peek(address uint32) uint32 {
	m.growing.Lock()
	defer m.growing.Unlock()
	return binary.LittleEndian.Uint32(m.bytes[address:])
}

// Free does nothing. wazero calls it as soon as a guest exits, when the host has yet to read the memory.
func (m *memory) Free() {}

func (m *memory) release() {
	m.used.Add(-int64(len(m.bytes)))
	m.bytes = nil
	m.region.free()
}
