// Package migration gives real Flume and `sluice agent` the same config file and the same input, and compares what
// their senders and their destinations see.
package migration
