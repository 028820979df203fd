// Package python tests Python scripts, on the real interpreter. Its tests need the tag integration. What every language
// must do is in test/conformance.
package python
