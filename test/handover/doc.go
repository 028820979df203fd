// Package handover swaps real Flume and the sluice command on one config, and looks for every line once.
package handover
