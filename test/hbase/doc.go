// Package hbase runs the hbase sink and its example against one real HBase, and reads the rows back with another
// client. Its tests need the tag integration.
package hbase
