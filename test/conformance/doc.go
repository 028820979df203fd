// Package conformance runs one set of cases against every SDK's guest, built from source, in the real host.
// filters/conformance/README.md specifies the guest. The tests need the build tag "integration".
package conformance
