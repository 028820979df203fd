package bench

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/colinmarc/hdfs/v2"

	"github.com/sluice-stream/sluice/test/internal/bench/corpus"
	"github.com/sluice-stream/sluice/test/internal/bench/report"
	"github.com/sluice-stream/sluice/test/servers"
)

func (l *lab) hdfs(ctx context.Context) ([]contender, error) {
	cluster, err := servers.SharedHDFS(ctx)
	if err != nil {
		return nil, err
	}
	l.closeAfterJob(cluster)
	client, err := cluster.Client()
	if err != nil {
		return nil, err
	}
	l.closeAfterJob(client)
	flume, err := l.flume(ctx, cluster)
	tail := func(a agent, events int) contender {
		return contender{a.name, func(ctx context.Context, dir string) (report.Figures, error) {
			// HDFS tells the size of finished files only, so progress shows in 25 steps.
			r := route{Sink: "hdfs", To: address(cluster.Addrs[0]), Name: path.Base(dir), FileEvents: events / 25}
			out := hdfsFiles{client, "/" + r.Name}
			if err := errors.Join(l.writeLog(dir, events), client.Mkdir(out.dir, 0o755)); err != nil {
				return nil, err
			}
			figures, err := l.trial(ctx, dir, a, r, events, out)
			return figures, errors.Join(err, client.RemoveAll(out.dir))
		}}
	}
	return []contender{tail(l.sluice(), l.Events/2), tail(flume, l.Events/4)}, err
}

type hdfsFiles struct {
	client *hdfs.Client
	dir    string
}

func (f hdfsFiles) progress(want corpus.Digest) (float64, error) {
	files, err := f.client.ReadDir(f.dir)
	var size int64
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), ".tmp") {
			size += file.Size()
		}
	}
	return float64(size) / float64(want.Bytes), err
}

func (f hdfsFiles) digest(context.Context) (got corpus.Digest, err error) {
	files, err := f.client.ReadDir(f.dir)
	for _, info := range files {
		file, err := f.client.Open(path.Join(f.dir, info.Name()))
		if err != nil {
			return got, err
		}
		if err := errors.Join(got.AddAll(file), file.Close()); err != nil {
			return got, err
		}
	}
	return got, err
}
