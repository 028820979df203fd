// Package tiers tests what a chain of installed agents does when one of them dies.
package tiers
