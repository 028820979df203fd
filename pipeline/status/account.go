package status

// Account says what became of the events in a run. While events move, its parts are read at slightly different
// moments; at rest it balances.
type Account struct {
	// Opening were queued at the start. Added were made by splitting, by ticks, or as copies for more channels.
	Opening, In, Added int64
	// Out went on to the next stage, or were delivered. Queued includes those that a source will read again.
	Out, Queued, Filtered, DeadLettered, Lost int64
}

// Balanced reports whether every event that came is accounted for.
func (a Account) Balanced() bool {
	return a.Opening+a.In+a.Added == a.Out+a.Queued+a.Filtered+a.DeadLettered+a.Lost
}
