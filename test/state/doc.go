// Package state tests the state that the agent keeps for filters, through the real command. Its tests need the build tag
// integration.
package state
