package reduce

// operation is how the values of a group's events become one. Each is named as in a config.
type operation string

const (
	count   operation = "count"
	sum     operation = "sum"
	mean    operation = "mean"
	minimum operation = "min"
	maximum operation = "max"
	first   operation = "first"
	last    operation = "last"
	collect operation = "collect"
	unique  operation = "unique"
	concat  operation = "concat"
	merge   operation = "merge"
)

var operations = []operation{count, sum, mean, minimum, maximum, first, last, collect, unique, concat, merge}

// collects reports whether the operation needs each value at the end. Those are stored under keys of their own, so
// that adding one does not write the others again.
func (op operation) collects() bool {
	return op == collect || op == unique || op == concat || op == merge
}

func (op operation) takesNumbers() bool {
	return op == count || op == sum || op == mean || op == minimum || op == maximum
}

// cell is what some events have given one column. The zero value is nothing.
type cell struct {
	// values counts those that went into it.
	values int64
	// at is the time of the event that the value comes from.
	at int64
	// value is JSON.
	value []byte
}

// combine adds a cell that came later. It is not for an operation that collects.
func (op operation) combine(old, added cell) cell {
	if added.values == 0 {
		return old
	}
	if old.values == 0 {
		return added
	}
	result := old
	switch {
	case op == count || op == sum || op == mean:
		result.value = addNumbers(old.value, added.value)
	case op == minimum && compareNumbers(added.value, old.value) < 0,
		op == maximum && compareNumbers(added.value, old.value) > 0,
		op == first && added.at < old.at,
		op == last && added.at >= old.at:
		result = added
	}
	result.values = old.values + added.values
	return result
}

// result returns a column's JSON, or nil if it has none. items are the values that it has collected.
func (c column) result(total cell, items [][]byte) []byte {
	switch op := c.Operation; {
	case op == collect || op == unique:
		return listOf(items)
	case op == concat && len(items) > 0:
		return concatenate(items, c.Separator)
	case op == merge && len(items) > 0:
		return mergeAll(items)
	case op == mean && total.values > 0:
		return divide(total.value, total.values)
	case (op == count || op == sum) && total.values == 0:
		return []byte("0")
	}
	return total.value
}
