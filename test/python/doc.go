// Package python runs examples/python with the real binary, on CPython for WASI. Its tests need the tag integration.
package python
