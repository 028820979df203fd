package client

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/tsuna/gohbase/pb"
	"go.uber.org/goleak"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"
)

func TestMain(m *testing.M) {
	// Closing a dead session ends by its own timer, after a second.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/go-zookeeper/zk.(*Conn).Close"))
}

// listen serves connections on loopback until the test ends.
func listen(t *testing.T, serve func(net.Conn)) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			running.Go(func() {
				defer socket.Close()
				serve(socket)
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return listener.Addr().String()
}

// regionServer answers puts with the exception that refuse names for each one's value, or with success.
func regionServer(t *testing.T, refuse func(value string) string) (address string) {
	return listen(t, func(socket net.Conn) {
		in := bufio.NewReader(socket)
		var size uint32
		_, _ = in.Discard(len(preamble))
		_ = binary.Read(in, binary.BigEndian, &size)
		_, _ = io.CopyN(io.Discard, in, int64(size))
		for binary.Read(in, binary.BigEndian, &size) == nil {
			header := new(pb.RequestHeader)
			request := new(pb.MultiRequest)
			response := new(pb.MultiResponse)
			if protodelim.UnmarshalFrom(in, header) != nil || protodelim.UnmarshalFrom(in, request) != nil {
				t.Error("the request does not decode")
				return
			}
			for _, region := range request.RegionAction {
				results := new(pb.RegionActionResult)
				for _, action := range region.Action {
					result := &pb.ResultOrException{Index: action.Index}
					if class := refuse(string(action.Mutation.ColumnValue[0].QualifierValue[0].Value)); class != "" {
						result.Exception = &pb.NameBytesPair{Name: &class, Value: []byte("about the row secret")}
					}
					results.ResultOrException = append(results.ResultOrException, result)
				}
				response.RegionActionResult = append(response.RegionActionResult, results)
			}
			var frame bytes.Buffer
			for _, message := range []proto.Message{&pb.ResponseHeader{CallId: header.CallId}, response} {
				_, _ = protodelim.MarshalTo(&frame, message)
			}
			_, _ = socket.Write(append(binary.BigEndian.AppendUint32(nil, uint32(frame.Len())), frame.Bytes()...))
		}
	})
}

func newClient(t *testing.T, zooKeeper ...string) *Client {
	c := New(Config{ZooKeeper: zooKeeper, Znode: "/hbase", User: "test", Table: "logs", Family: "d"})
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// rowsOf makes a row of each value, whose first letter is its key.
func rowsOf(values ...string) (rows []*Row) {
	for _, value := range values {
		rows = append(rows, &Row{Key: []byte(value[:1]), Cells: []Cell{{Value: []byte(value)}}})
	}
	return rows
}
