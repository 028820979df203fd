// Package transaction defines the two components that take part in transactions. Few programs need their own.
//
//   - A [Channel] stores events, with a put that is all or nothing, and a take that is committed or rolled back.
//   - A [Committer] is a sink that commits its output together with a [Checkpoint].
//
// Delivery is exactly once where a channel that is a [Bookmarker] joins a source whose positions the agent saves to a
// sink that commits.
//
// Only the agent implements [Ledger] and [Checkpoint], so they may gain methods. Package agenttest has both for tests.
package transaction
