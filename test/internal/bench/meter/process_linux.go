package meter

import (
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// dieWithParent has the kernel kill a child if we die first.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// Cores returns the numbers of the cores that we may run on.
func Cores() (numbers []string) {
	var allowed unix.CPUSet
	_ = unix.SchedGetaffinity(0, &allowed) // after an error the set is empty
	for n := 0; len(numbers) < allowed.Count(); n++ {
		if allowed.IsSet(n) {
			numbers = append(numbers, strconv.Itoa(n))
		}
	}
	return numbers
}
