package throttle

// counter counts the events of one key. Times are epoch milliseconds.
type counter struct {
	// start is the time of the key's first event. Its periods are laid end to end from there, in both directions.
	start int64
	// recent holds the periods that last had an event, the latest first. There are several, since events come out of order.
	recent [4]period
}

type period struct{ number, events int64 }

// add counts an event, and returns how many its period has had.
func (c *counter) add(at, length int64) int64 {
	number := (at - c.start) / length
	if (at-c.start)%length < 0 {
		number--
	}
	i := 0
	for i < len(c.recent)-1 && c.recent[i].number != number {
		i++
	}
	current := c.recent[i]
	if current.number != number {
		current = period{number: number}
	}
	current.events++
	copy(c.recent[1:], c.recent[:i])
	c.recent[0] = current
	return current.events
}
