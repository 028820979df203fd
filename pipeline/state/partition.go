package state

// Change is what one filter wrote to its state in one call. The state is its changes from Oldest to Number of the latest
// one, so earlier ones can be deleted. Numbers count up from 1.
type Change struct {
	// Filter is the filter's name.
	Filter         string
	Number, Oldest uint64
	// Data must not be written to.
	Data []byte
}

// Carrier is a source that stores its filters' state itself, for each origin apart, so that the state can follow an
// origin to another agent. Its origins are [Partition]s.
type Carrier interface{ CarriesState() }

// Partition is an origin of a [Carrier].
type Partition interface {
	// Restore gives the origin its state, with each filter's changes in order. Call it once, before the first Send, even
	// with no changes. Timers fire from then on.
	Restore(changes []Change) error
	// Pause stops the timers. Call it before Wait, when giving the origin up. The intake's Settle pauses every origin.
	Pause()
	// TakeSafe returns the safe position, and the changes up to exactly there that it has not returned before. Timers make
	// changes with no new position.
	TakeSafe() (position int64, changes []Change)
}
