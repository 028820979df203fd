// Package filters tests a filter author's loop, from a built sluice and with every real toolchain.
package filters
