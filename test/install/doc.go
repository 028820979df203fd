// Package install tests the ways in docs/install.md to get Sluice, and the configs that come with them.
package install
