package console

import (
	"bufio"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestTerminalObeysNothing(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	defer screen.Close()
	must(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
	must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_WRONLY|unix.O_NOCTTY, 0)
	must(err)
	defer terminal.Close()

	printTo(t, terminal, "text", unruly+"\xff")
	printTo(t, terminal, "json", unruly)
	lines := bufio.NewScanner(screen)
	for _, want := range []string{
		"é\t" + `\u001b[2J\u000a\u009b\u202e\xff`,
		`{"headers":{},"body":"é\t\u001b[2J\n\u009b\u202e"}`,
	} {
		lines.Scan()
		if lines.Text() != want {
			t.Errorf("got %q, want %q", lines.Text(), want)
		}
	}
}
