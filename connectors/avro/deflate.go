package avro

import (
	"errors"
	"io"
	"net"

	"github.com/klauspost/compress/zlib"

	"github.com/sluice-stream/sluice/pipeline"
)

// compression is the key that both ends must agree on.
type compression struct {
	Compression string `toml:"compression" default:"none" enum:"none,deflate,deflate_outside_tls"`
}

// outside reports whether the encrypted bytes are compressed, as Flume 1.10 and later do it.
func (c compression) outside() bool { return c.Compression == "deflate_outside_tls" }

func (c compression) check(hasTLS bool) error {
	if c.outside() && !hasTLS {
		return pipeline.KeyErrorf("compression", `"deflate_outside_tls" needs the key tls; without that, write "deflate"`)
	}
	return nil
}

// layer puts compression and secure, which may add TLS, on a connection.
func (c compression) layer(conn net.Conn, secure func(net.Conn) net.Conn) net.Conn {
	switch {
	case c.outside():
		return secure(&deflated{Conn: conn})
	case c.Compression == "deflate":
		return &deflated{Conn: secure(conn)}
	}
	return secure(conn)
}

// deflated is one zlib stream in each direction, flushed after each write.
type deflated struct {
	net.Conn
	in  io.Reader
	out *zlib.Writer
}

func (d *deflated) Read(p []byte) (n int, err error) {
	if d.in == nil {
		d.in, err = zlib.NewReader(d.Conn) // waits for the stream's header
	}
	if err == nil {
		n, err = d.in.Read(p)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) { // senders close without ending the stream
		err = io.EOF
	}
	return n, err
}

func (d *deflated) Write(p []byte) (int, error) {
	if d.out == nil {
		d.out, _ = zlib.NewWriterLevel(d.Conn, zlib.BestSpeed) // the level is valid
	}
	if n, err := d.out.Write(p); err != nil {
		return n, err
	}
	return len(p), d.out.Flush()
}
