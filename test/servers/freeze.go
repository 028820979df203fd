package servers

import "syscall"

// Freeze sends SIGSTOP to a child of this process, and returns once it has stopped. The signal alone would let its
// threads run on for a moment, and answer what a test sends next.
func Freeze(pid int) error {
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		return err
	}
	_, err := syscall.Wait4(pid, nil, syscall.WUNTRACED, nil)
	return err
}
