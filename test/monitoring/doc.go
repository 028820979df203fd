// Package monitoring checks what the installed sluice command reports against real Flume, gmond and promtool.
package monitoring
