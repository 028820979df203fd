package reduce

import "bytes"

// maxFolds bounds the parts that one step folds.
const maxFolds = 1000

// advancing is a group while one of its timers fires.
type advancing struct {
	group
	now int64
	// row is the open one. With no events, it stands for none.
	row summary
	// next is the earliest part, and nextKey its key, which is nil if there is none.
	next    summary
	nextKey []byte
}

// advance folds the parts that are due into the open row, until that closes. It returns the row if it has closed.
// If more is due, it sets a timer for the same time.
func (g group) advance(now int64) (closed *closedRow, err error) {
	a := advancing{group: g, now: now}
	if a.row, _, err = g.load(g.key(rowKind)); err != nil {
		return nil, err
	}
	closedBy, err := a.foldDue()
	if err != nil {
		return nil, err
	}
	if closedBy != "" {
		closed, err = a.close(closedBy)
	} else if a.row.events > 0 {
		err = a.keepOpen()
	}
	if err == nil && a.nextIsDue() {
		err = g.foldAt(now)
	}
	return closed, err
}

// foldDue returns the key of the rule that closes the row, if one does.
func (a *advancing) foldDue() (closedBy string, err error) {
	err = a.findNext()
	for folds := 0; closedBy == "" && err == nil; folds++ {
		deadline, rule := a.layout.deadline(a.row)
		isOpen := a.row.events > 0
		mayGrow := a.nextKey != nil && a.next.first < deadline
		switch {
		case isOpen && !mayGrow && deadline <= a.now:
			return rule, nil
		case !a.nextIsDue() || folds == maxFolds:
			return "", nil
		}
		closedBy, err = a.foldNext()
	}
	return closedBy, err
}

func (a *advancing) findNext() (err error) {
	key, data, found := a.run.Scan(a.key(partKind), nil)
	a.nextKey = nil
	if found {
		a.nextKey = bytes.Clone(key)
		a.next, err = decodeSummary(data, len(a.layout.Columns))
	}
	return err
}

// nextIsDue reports whether there is a part that no event can now join or precede.
func (a *advancing) nextIsDue() bool {
	_, end := a.layout.period(a.next)
	return a.nextKey != nil && end <= a.now
}

// foldNext adds the next part to the row, unless the row must close before it.
func (a *advancing) foldNext() (closedBy string, err error) {
	part := a.next
	grown, items := a.fold(a.row, part)
	deadline, rule := a.layout.deadline(part)
	switch {
	case a.row.events == 0:
	case part.flags&startsRow != 0:
		return "starts_when", nil
	case deadline <= a.row.first: // only among late events
		return rule, nil
	case grown.size() > a.maxBytes:
		a.row.flags |= partial
		part.flags |= partial
		return "max_bytes", a.run.Put(a.nextKey, part.encode(), 0)
	}

	if err := a.store(items, a.row.items); err != nil {
		return "", err
	}
	a.run.Delete(a.nextKey)
	a.row = grown
	switch {
	case part.flags&endsRow != 0:
		closedBy = "ends_when"
	case grown.events == a.layout.MaxEvents:
		closedBy = "max_events"
	}
	return closedBy, a.findNext()
}

func (a *advancing) keepOpen() error {
	key := a.key(rowKind)
	if err := a.run.Put(key, a.row.encode(), 0); err != nil {
		return err
	}
	if deadline, _ := a.layout.deadline(a.row); deadline > a.now {
		return a.run.SetTimer(key, deadline, false)
	}
	return nil // it waits for a part, which has a timer
}

func (a *advancing) close(closedBy string) (*closedRow, error) {
	a.run.Delete(a.key(rowKind))
	a.run.CancelTimer(a.key(rowKind), false)
	items, err := a.takeItems(a.row.items)
	return &closedRow{summary: a.row, collected: items, closedBy: closedBy}, err
}
