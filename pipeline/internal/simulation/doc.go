// Package simulation holds only tests. They run whole agents on the fake clock of [testing/synctest].
//
// A seed draws a topology and a script of sends, faults, reloads, replays, stops and crashes. The sources, interceptors
// and sinks are fakes, which record what becomes of each event. The promises of docs/guarantees.md are checked against
// those records and against the agent's files, and only then is the agent's own account read.
//
//	go test ./pipeline/internal/simulation -seeds 5000       # try more seeds
//	go test ./pipeline/internal/simulation -seed 17 -count 20  # repeat one, and show the agent's log if it fails
//
// A seed fixes the topology and the script. It does not fix the order in which goroutines run, or the jitter of a
// backoff, so a failure may take several runs to come back.
package simulation
