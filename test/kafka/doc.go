// Package kafka tests the installed sluice command against a cluster of three brokers that fail.
package kafka
