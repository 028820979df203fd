// Package monitoring holds the reporters that tell other systems how an agent is doing: an HTTP server with Flume's
// JSON, Prometheus metrics and health checks, and a sender for Ganglia. docs/monitoring.md lists every metric.
package monitoring
