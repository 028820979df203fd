// Package manual tests the docs against the installed command, and writes the pages that are generated:
//
//	go test ./test/manual -update
package manual
