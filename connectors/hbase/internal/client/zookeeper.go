package client

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"path"
	"strconv"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"

	"github.com/sluice-stream/sluice/connectors/internal/zookeeper"
)

// findMeta returns the address of the region server that holds hbase:meta.
func (c *Client) findMeta(ctx context.Context) (server string, err error) {
	znode := path.Join(c.config.Znode, "meta-region-server")
	timeout := connectTimeout
	if deadline, ok := ctx.Deadline(); ok { // each server gets its turn, and so does the write
		timeout = min(timeout, time.Until(deadline)/time.Duration(len(c.config.ZooKeeper)+1))
	}
	for _, i := range rand.Perm(len(c.config.ZooKeeper)) {
		var data []byte
		if data, err = readZnode(ctx, c.config.ZooKeeper[i], znode, timeout); err == nil {
			return parseMetaZnode(data)
		} else if errors.Is(err, zk.ErrNoNode) {
			return "", fmt.Errorf("ZooKeeper has no %s; start HBase, or correct znode_parent", znode)
		}
		err = fmt.Errorf("ask ZooKeeper at %s: %w", c.config.ZooKeeper[i], err)
	}
	return "", err
}

func readZnode(ctx context.Context, server, znode string, timeout time.Duration) (data []byte, err error) {
	err = zookeeper.Ask(ctx, server, timeout, func(session *zk.Conn) (err error) {
		data, _, err = session.Get(znode)
		return err
	})
	return data, err
}

// parseMetaZnode reads the byte 0xFF, the writer's name after its length in four bytes, and a message.
func parseMetaZnode(data []byte) (server string, err error) {
	const prefix = 5
	var meta pb.MetaRegionServer
	if len(data) < prefix || data[0] != 0xFF || int64(binary.BigEndian.Uint32(data[1:])) > int64(len(data)-prefix) ||
		unmarshalStored(data[prefix+binary.BigEndian.Uint32(data[1:]):], &meta) != nil {
		return "", errors.New("ZooKeeper's meta-region-server is not in HBase's format; correct znode_parent")
	}
	return net.JoinHostPort(meta.Server.GetHostName(), strconv.Itoa(int(meta.Server.GetPort()))), nil
}

// unmarshalStored reads a message as HBase stores it.
func unmarshalStored(data []byte, message proto.Message) error {
	data, ok := bytes.CutPrefix(data, []byte("PBUF"))
	if !ok {
		return errors.New("it does not start with PBUF")
	}
	return proto.Unmarshal(data, message)
}
