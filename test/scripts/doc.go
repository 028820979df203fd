// Package scripts tests filters in JavaScript and TypeScript through the real binary.
package scripts
