//go:build integration

package hbase

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheServerListensOnlyOnLoopback(t *testing.T) {
	sockets := map[string]bool{}
	descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", server.PID()))
	must(t, err)
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor) // it may have been closed since
		sockets[target] = true
	}
	const (
		listening   = "0A"
		unconnected = "07"
	)
	open := 0
	for _, protocol := range []string{"tcp", "tcp6", "udp", "udp6"} {
		table, _ := os.ReadFile("/proc/net/" + protocol) // a kernel may lack IPv6
		for line := range strings.Lines(string(table)) {
			fields := strings.Fields(line)
			address := fields[1]
			state := fields[3]
			inode := fields[9]
			if !sockets["socket:["+inode+"]"] || state != listening && state != unconnected {
				continue
			}
			open++
			if !strings.Contains(address, "0100007F:") {
				t.Errorf("%s %s is not on 127.0.0.1", protocol, address)
			}
		}
	}
	if open != 3 {
		t.Errorf("the server has %d ports, want those of ZooKeeper, the master and the region server", open)
	}
}
