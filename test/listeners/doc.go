// Package listeners sends to the installed sluice command over the network, with the programs that users have.
package listeners
