package bench

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"text/template"

	"github.com/sluice-stream/sluice/test/internal/bench/meter"
	"github.com/sluice-stream/sluice/test/servers"
)

//go:embed configs/*.tmpl
var configFiles embed.FS

var configs = template.Must(template.ParseFS(configFiles, "configs/*"))

// A route is what an agent is to do. The zero value tails the directory "in" through memory to the directory "out".
type route struct {
	// Source, Channel and Sink are Sluice's names for their types.
	Source, Channel, Sink string
	// From and To are where the source and the sink listen or connect.
	From, To address
	Topic    string
	// Filter is the project that parses each line, if any. A peer does the same in its own way.
	Filter string
	// FlumeJars, if set, makes Sluice run Flume's interceptor in place of the Filter.
	FlumeJars string
	// BuiltIn is more of Sluice's config, for a job with no Filter. It goes on from the source's table.
	BuiltIn string
	// Name is the run's own, for its group, topic, index or directory on a server.
	Name string
	// FileEvents is how many events Flume puts in each file in HDFS.
	FileEvents int
}

// An address is a host:port or a URL.
type address string

// Port is for configs that take it apart from the host.
func (a address) Port() (string, error) {
	_, port, err := net.SplitHostPort(string(a))
	return port, err
}

func freeAddress() (address, error) {
	port, err := servers.FreePort()
	return address("127.0.0.1:" + strconv.Itoa(port)), err
}

// start configures an agent in dir and runs it. If its source listens, start waits until it does.
func (l *lab) start(ctx context.Context, dir string, a agent, r route, args ...string) (*meter.Process, error) {
	if err := l.configure(dir, a, r); err != nil {
		return nil, err
	}
	p, err := meter.Start(dir, slices.Concat(a.args, args)...)
	if err != nil || r.Source != "avro" && r.Source != "http" {
		return p, err
	}
	err = meter.Group{p}.Until(ctx, func() (bool, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", string(r.From))
		if err != nil {
			return false, nil
		}
		return true, conn.Close()
	})
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (l *lab) configure(dir string, a agent, r route) error {
	r.Source = cmp.Or(r.Source, "taildir")
	r.Channel = cmp.Or(r.Channel, "memory")
	r.Sink = cmp.Or(r.Sink, "file")
	values := struct {
		route
		Dir, Tools string
		Cores      int
	}{r, dir, l.dir, runtime.NumCPU()}
	err := errors.Join(
		os.MkdirAll(filepath.Join(dir, "out"), 0o700),
		os.Mkdir(filepath.Join(dir, "data"), 0o700),
		os.Symlink(l.path("cache"), filepath.Join(dir, "data", "cache")))
	for _, name := range a.configs {
		var text bytes.Buffer
		err = errors.Join(err, configs.ExecuteTemplate(&text, name+".tmpl", values))
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), text.Bytes(), 0o600))
	}
	return err
}
