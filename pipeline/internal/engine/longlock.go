package engine

// longLock is a lock whose holder may wait for a timer. It needs a capacity of 1.
// A [sync.Mutex] would do, but a goroutine that waits for one stops the fake clock of the simulation.
type longLock chan struct{}

func (l longLock) Lock()   { l <- struct{}{} }
func (l longLock) Unlock() { <-l }
