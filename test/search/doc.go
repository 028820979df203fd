// Package search tests the real command's Elasticsearch and HTTP sinks against servers that refuse, forget and fall
// silent. It reads each result at the destination.
package search
