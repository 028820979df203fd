package listen

import (
	"context"
	"errors"

	"github.com/sluice-stream/sluice/pipeline"
)

// successor is the source that replaces another at a reload and asks for its socket. It is passed as the cause with
// which the predecessor's context ends.
type successor struct {
	name    string   // of the socket
	socket  chan any // buffered, so that the predecessor never blocks
	streams *streamServer
}

func (*successor) Error() string { return "a reload has replaced the source" }

// SocketName returns the name of a socket for [pipeline.SourceTraits].
func SocketName(protocol, address string) string { return protocol + " " + address }

// inherit stops the source's predecessor and returns its socket, or nil if there is none. The channel is closed once
// the predecessor has ended. If streams is not nil, the predecessor's connections may move to it.
func inherit(ctx context.Context, name string, streams *streamServer) (socket any, ended <-chan struct{}) {
	request := &successor{name: name, socket: make(chan any, 1), streams: streams}
	ended = pipeline.TakeOver(ctx, request)
	select {
	case socket = <-request.socket:
	case <-ended:
		if len(request.socket) > 0 {
			socket = <-request.socket
		}
	}
	return socket, ended
}

// successorOf returns the source that has ended ctx to take over the named socket, or nil.
func successorOf(ctx context.Context, name string) *successor {
	next, ok := errors.AsType[*successor](context.Cause(ctx))
	if !ok || next.name != name {
		return nil
	}
	return next
}
