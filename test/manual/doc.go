// Package manual runs the configs and commands in the docs, and writes the pages that are generated:
//
//	go test ./test/manual -update
package manual
