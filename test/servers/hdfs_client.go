package servers

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/colinmarc/hdfs/v2"
)

// Client returns a superuser's client of a cluster without Kerberos. Close it when done.
func (h *HDFS) Client() (*hdfs.Client, error) {
	return hdfs.NewClient(hdfs.ClientOptions{Addresses: h.Addrs[h.active : h.active+1], User: HDFSUser})
}

// HDFSFile is a file's path and content.
type HDFSFile struct {
	Name string
	// Data is nil if the name ends in ".tmp".
	Data []byte
}

// Files returns the files under dir, in order of name. It is much quicker than Shell.
func (h *HDFS) Files(dir string) (files []HDFSFile, err error) {
	client, err := h.Client()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	err = client.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		file := HDFSFile{Name: name}
		if !strings.HasSuffix(name, ".tmp") {
			file.Data, err = client.ReadFile(name)
		}
		files = append(files, file)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) && files == nil {
		return nil, nil
	}
	return files, err
}
