package step

// countCost is charged for a count, beyond its name.
const countCost = 16

// counts holds what a step has added to counters, until it finishes.
type counts struct {
	names   []byte
	amounts []amount
}

type amount struct {
	nameEnd int
	n       uint64
}

func (c *counts) add(name []byte, n uint64) {
	c.names = append(c.names, name...)
	c.amounts = append(c.amounts, amount{len(c.names), n})
}

func (c *counts) flush(host Host) {
	start := 0
	for _, a := range c.amounts {
		host.Count(c.names[start:a.nameEnd], a.n)
		start = a.nameEnd
	}
	c.clear()
}

func (c *counts) clear() {
	c.names = c.names[:0]
	c.amounts = c.amounts[:0]
}
