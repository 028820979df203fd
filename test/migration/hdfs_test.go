//go:build integration

package migration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-stream/sluice/test/internal/binary"
	"github.com/sluice-stream/sluice/test/servers"
)

// hdfsSink finishes its files once the input has stopped. With one datanode, Flume would roll for want of replicas.
func hdfsSink(dir, properties string) string {
	return "type = hdfs\nhdfs.path = hdfs://${sys:hdfs}/${sys:agent}/" + dir + "\nhdfs.idleTimeout = 3\nhdfs.minBlockReplicas = 1\n" + properties
}

// finished lists a flow's finished files, with the content of the plain ones.
func finished(kind string) func(*agent, flow) []string {
	return func(a *agent, f flow) (lines []string) {
		dir := "/" + a.name + "/" + kind + "/" + f.name
		files, _ := a.hdfs.Files(dir) // a file may be renamed meanwhile; then there are too few
		for _, file := range files {
			switch name := strings.TrimPrefix(file.Name, dir); {
			case strings.HasSuffix(name, ".tmp"):
			case kind == "text":
				lines = append(lines, fmt.Sprintf("%s %q", name, file.Data))
			case kind == "avro":
				lines = append(lines, fmt.Sprint(name, avroEvents(file.Data)))
			default:
				lines = append(lines, name)
			}
		}
		return lines
	}
}

// stamped returns events of one size, 20 minutes apart.
func stamped(count, size int) sender {
	var events []event
	for i := range count {
		events = append(events, event{headers{"timestamp": fmt.Sprint(1709622489123 + i*20*60_000), "host": "web-1"}, fmt.Sprintf("%0*d", size, i)})
	}
	return post(events...)
}

func textFlow(name, path, properties string, send sender, files int) flow {
	return flow{name: name, sink: hdfsSink("text/@"+path, "hdfs.fileType = DataStream\n"+properties), send: send, read: finished("text"), arrivals: files}
}

// containerFlow writes files that compareContainers has Hadoop read.
func containerFlow(name, properties string, events, files int) flow {
	return flow{name: name, sink: hdfsSink("container/@", properties), send: stamped(events, 3), read: finished("container"), arrivals: files}
}

const compressed = "hdfs.fileType = CompressedStream\nhdfs.codeC = "

var hdfsFlows = []flow{
	textFlow("hdfs_count", "", "", stamped(25, 2), 3),
	textFlow("hdfs_size", "", "hdfs.rollSize = 30\nhdfs.rollCount = 0", stamped(7, 10), 3),
	textFlow("hdfs_past_size", "", "hdfs.rollSize = 25", stamped(7, 10), 3),
	textFlow("hdfs_escapes", "/%Y-%m-%d/%y.%j.%n.%e/%H%M%S.%I.%k.%l%p/%a.%A.%b.%B/%D/%z.%s.%t.%%/%{host}-%{missing}", "", stamped(2, 1), 2),
	textFlow("hdfs_rounded", "/%Y%m%d/%H%M", `hdfs.round = true
		hdfs.roundValue = 30
		hdfs.roundUnit = minute
		hdfs.timeZone = America/Los_Angeles
		hdfs.filePrefix = %{host}-%H
		hdfs.fileSuffix = .log
		hdfs.inUsePrefix = _`, stamped(4, 1), 3),
	textFlow("hdfs_hours", "/%d/%H", "hdfs.round = true\nhdfs.roundValue = 5\nhdfs.roundUnit = hour\nhdfs.timeZone = GMT+8", stamped(4, 1), 1),
	textFlow("hdfs_local_time", "/%Y/%[localhost]", "hdfs.useLocalTimeStamp = true", stamped(2, 1), 1),
	{
		name: "hdfs_slash", sink: hdfsSink("text/@/%{app}", "hdfs.fileType = DataStream"), send: post(event{headers{"app": "a/b"}, "x"}), read: finished("text"),
		differs: &difference{
			listed: "a header's value into a path as it is",
			flume:  []string{"status 200", `/a/b/FlumeData.NOW "x\n"`},
			sluice: []string{"status 200", `/a%2Fb/FlumeData.NOW "x\n"`},
		},
	},
	textFlow("hdfs_headers", "", "serializer = HEADER_AND_TEXT", labelled, 1),
	{
		name: "hdfs_avro", sink: hdfsSink("avro/@", "hdfs.fileType = DataStream\nserializer = avro_event\nhdfs.fileSuffix = .avro"),
		send: labelled, read: finished("avro"), arrivals: 1,
	},
	containerFlow("hdfs_defaults", "", 12, 2),
	containerFlow("hdfs_sequence_text", "hdfs.writeFormat = Text", 2, 1),
	containerFlow("hdfs_sequence_gzip", "hdfs.writeFormat = Text\nhdfs.codeC = gzip", 2, 1),
	containerFlow("hdfs_gzip", compressed+"gzip", 2, 1),
	containerFlow("hdfs_bzip2", compressed+"bzip2", 2, 1),
	containerFlow("hdfs_deflate", compressed+"org.apache.hadoop.io.compress.DefaultCodec", 2, 1),
	containerFlow("hdfs_snappy", compressed+"snappy", 2, 1),
	containerFlow("hdfs_lz4", compressed+"lz4", 2, 1),
}

func compareContainers(t *testing.T, cluster *servers.HDFS) {
	const events = 12 + 7*2
	text, err := cluster.Shell(t.Context(), "-text", "/flume/container/*/*", "/sluice/container/*/*")
	must(t, err)
	lines := binary.Lines(text)
	if len(lines) != 2*events {
		t.Fatalf("want %d lines from each, and got:\n%s", events, text)
	}
	same(t, "Sluice", lines[events:], "Flume", lines[:events])
}
