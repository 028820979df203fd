// Package hdfs tests the installed sluice command against a real HDFS.
package hdfs
