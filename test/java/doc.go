// Package java tests Flume's plugins in Sluice: against real Flume, and through their own faults and the JVM's.
package java
