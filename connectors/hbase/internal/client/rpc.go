package client

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"
)

const (
	// connectTimeout leaves a deadline time for the next server, when one does not answer.
	connectTimeout = 10 * time.Second
	maxReplyBytes  = 256 << 20

	// preamble names the protocol, its version 0, and simple authentication.
	preamble = "HBas\x00\x50"
)

var dialer = net.Dialer{Timeout: connectTimeout}

// conn is a connection to a region server, for one call at a time. It names no codec, so cells travel inside the
// messages.
type conn struct {
	socket           net.Conn
	connectionHeader []byte // goes before the first call
	calls            uint32
}

func dial(ctx context.Context, server, user string) (*conn, error) {
	header, err := proto.Marshal(&pb.ConnectionHeader{
		UserInfo:    &pb.UserInformation{EffectiveUser: &user},
		ServiceName: new("ClientService"),
	})
	if err != nil {
		return nil, err
	}
	socket, err := dialer.DialContext(ctx, "tcp", server)
	if err != nil {
		return nil, err
	}
	connectionHeader := binary.BigEndian.AppendUint32([]byte(preamble), uint32(len(header)))
	return &conn{socket: socket, connectionHeader: append(connectionHeader, header...)}, nil
}

// exchange makes one request of a region server. It returns as soon as ctx ends.
func (c *Client) exchange(ctx context.Context, server, method string, request, response proto.Message) error {
	conn, err := c.borrow(ctx, server)
	if err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.socket.Close() })
	err = conn.send(ctx, method, request)
	if _, hungUp := errors.AsType[*net.OpError](err); err == nil || hungUp {
		// A server that finds a request too large says so, and hangs up without reading it.
		err = conn.receive(response)
	}
	switch open := stop(); {
	case open && err == nil:
		c.giveBack(server, conn)
	case open:
		_ = conn.socket.Close() // err says more
	case err != nil:
		return fmt.Errorf("no answer: %w", ctx.Err())
	}
	return err
}

func (c *conn) send(ctx context.Context, method string, request proto.Message) error {
	c.calls++
	header := &pb.RequestHeader{CallId: &c.calls, MethodName: &method, RequestParam: new(true)}
	if deadline, ok := ctx.Deadline(); ok {
		// The server then drops a call that is still queued when we give up.
		header.Timeout = new(uint32(min(max(time.Until(deadline), time.Millisecond), 24*time.Hour).Milliseconds()))
	}
	var frame bytes.Buffer
	for _, message := range []proto.Message{header, request} {
		if _, err := protodelim.MarshalTo(&frame, message); err != nil {
			return err
		}
	}
	parts := net.Buffers{binary.BigEndian.AppendUint32(c.connectionHeader, uint32(frame.Len())), frame.Bytes()}
	c.connectionHeader = nil
	_, err := parts.WriteTo(c.socket)
	return err
}

func (c *conn) receive(response proto.Message) error {
	var size uint32
	if err := binary.Read(c.socket, binary.BigEndian, &size); err != nil {
		return fmt.Errorf("read the reply: %w", err)
	}
	if size > maxReplyBytes {
		return errors.New("the reply is not HBase's, or is over 256 MiB")
	}
	var frame bytes.Buffer
	if _, err := io.CopyN(&frame, c.socket, int64(size)); err != nil {
		return fmt.Errorf("read the reply: %w", err)
	}
	decoder := protodelim.UnmarshalOptions{MaxSize: int64(size)}
	var header pb.ResponseHeader
	switch err := decoder.UnmarshalFrom(&frame, &header); {
	case err != nil:
		return fmt.Errorf("decode the reply: %w", err)
	case header.Exception != nil:
		return explain(header.Exception.GetExceptionClassName(), header.Exception.GetStackTrace())
	case header.GetCallId() != c.calls:
		return fmt.Errorf("the reply is for call %d, not %d", header.GetCallId(), c.calls)
	}
	if err := decoder.UnmarshalFrom(&frame, response); err != nil {
		return fmt.Errorf("decode the reply: %w", err)
	}
	return nil
}
