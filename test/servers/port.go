package servers

import (
	"fmt"
	"math/rand/v2"
	"net"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/gofrs/flock"
)

// Ports come from below the range that the kernel hands out by itself, so no
// other socket is given one while its server is down.
const (
	firstPort = 20000
	portCount = 2000
)

// reserved keeps the lock of each port from the collector, which would release it.
var reserved sync.Map

// freePort returns a loopback port that nothing listens on. No process that
// uses this package is given it again until this one exits.
func freePort() (int, error) {
	dir, err := cacheDir("ports")
	if err != nil {
		return 0, err
	}
	for _, n := range rand.Perm(portCount) {
		port := firstPort + n
		lock := flock.New(filepath.Join(dir, strconv.Itoa(port)))
		locked, err := lock.TryLock()
		if err != nil {
			return 0, err
		}
		if !locked {
			continue
		}
		reserved.Store(port, lock)
		if checkFree(port) == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("no free port from %d to %d", firstPort, firstPort+portCount-1)
}

// assignPorts gives a free port to each of ports that is zero.
func assignPorts(ports []int) (err error) {
	for i := range ports {
		if ports[i] == 0 {
			if ports[i], err = freePort(); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkFree(port int) error {
	listener, err := net.Listen("tcp", loopback(port))
	if err != nil {
		return err
	}
	return listener.Close()
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
