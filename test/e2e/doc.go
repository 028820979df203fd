// Package e2e tests the installed sluice command from the outside.
package e2e
