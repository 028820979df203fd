package python

import (
	"errors"
	"io/fs"

	"github.com/tetratelabs/wazero/experimental/sys"
	wasi "github.com/tetratelabs/wazero/sys"
)

const deviceAt = "/dev"

// A device is the file through which a script reaches the host. Its folder holds nothing else.
//
// One write is one request, which is carried out at once. The count that the write returns is the size of the answer,
// which the script then reads. An answer of None has no bytes, so most edits take one system call. If the request is
// refused, the write fails, and the reason is there to be read.
type device struct {
	sys.UnimplementedFile
	guest *guest
}

// Write implements [sys.File].
func (d *device) Write(request []byte) (int, sys.Errno) {
	g := d.guest
	g.answer.reset()
	err := g.serve(request)
	if err == nil {
		return len(g.answer.data), 0
	}
	g.answer.data = append(g.answer.data[:0], err.Error()...)
	if _, wrongType := errors.AsType[typeError](err); wrongType {
		return 0, sys.ENOTSUP
	}
	return 0, sys.EINVAL
}

// Read implements [sys.File].
func (d *device) Read(into []byte) (int, sys.Errno) { return copy(into, d.guest.answer.data), 0 }

// Stat implements [sys.File].
func (*device) Stat() (wasi.Stat_t, sys.Errno) { return wasi.Stat_t{Mode: fs.ModeDevice}, 0 }

// deviceFolder is an empty mount that gives out the device, once.
type deviceFolder struct {
	mount
	device *device
}

// OpenFile implements [sys.FS].
func (f *deviceFolder) OpenFile(name string, flag sys.Oflag, mode fs.FileMode) (sys.File, sys.Errno) {
	if name != "sluice" || f.device == nil {
		return f.mount.OpenFile(name, flag, mode)
	}
	opened := f.device
	f.device = nil
	return opened, 0
}
