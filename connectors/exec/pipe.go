package exec

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

// pipeCapacity is the most that a pipe holds, unless a privileged process has enlarged it.
const pipeCapacity = 1 << 20

// pipe carries a command's output. Reading can be ended without losing what the pipe holds, even if a process that has
// left the command's process group keeps it open.
type pipe struct {
	reader, writer *os.File
	afterFinish    int  // bytes read since finish
	used           bool // it has carried a byte
}

func newPipe() (*pipe, error) {
	reader, writer, err := os.Pipe()
	return &pipe{reader: reader, writer: writer}, err
}

// closeWriter closes this process's copy of the writing end, so that only the command holds it.
func (p *pipe) closeWriter() { _ = p.writer.Close() }

// finish makes Read return what is in the pipe, and then io.EOF instead of waiting.
func (p *pipe) finish() { _ = p.reader.SetReadDeadline(time.Now()) }

func (p *pipe) Read(buffer []byte) (int, error) {
	n, err := p.read(buffer)
	p.used = p.used || n > 0
	return n, err
}

func (p *pipe) read(buffer []byte) (int, error) {
	n, err := p.reader.Read(buffer)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	raw, err := p.reader.SyscallConn()
	if err == nil && p.afterFinish < pipeCapacity {
		err = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buffer) }) // fails at once if it is empty
	}
	if err == nil && n <= 0 {
		return 0, io.EOF
	}
	p.afterFinish += n
	return n, err
}

func (p *pipe) Close() error {
	p.closeWriter()
	return p.reader.Close()
}
