//go:build integration

package migration

import (
	"os/exec"
	"slices"
	"strings"
)

const keyStore = "store.jks"

func (a *agent) makeKeyStore() {
	keytool := exec.Command("keytool", strings.Fields(
		"-genkeypair -keyalg EC -dname CN=test -ext san=ip:127.0.0.1 -storetype JKS -storepass example -keypass example -keystore "+keyStore)...)
	keytool.Dir = a.Dir
	if output, err := keytool.CombinedOutput(); err != nil {
		a.t.Fatalf("keytool: %v\n%s", err, output)
	}
}

var labelled = post(event{headers{"host": "web-1"}, "one"}, event{Body: "two\nlines"}, event{headers{"ü": "日本"}, "é"})

// hop returns a flow whose sink feeds the source of another.
func hop(name, both, source, sink string) []flow {
	return []flow{
		{name: name, source: both + onPort + source, arrivals: 3},
		{name: name + "_sender", sink: both + "\nhostname = 127.0.0.1\nport = ${sys:" + name + "}\n" + sink, send: func(a *agent, addr string) []string {
			must(a.t, a.dial(a.addr(name)).Close())
			return labelled(a, addr)
		}},
	}
}

var sinkFlows = slices.Concat(
	hop("avro", "type = avro", "", ""),
	hop("avro_deflate", "type = avro\ncompression-type = deflate", "", ""),
	hop("thrift", "type = thrift", "", ""),
	hop("avro_tls", "type = avro\nssl = true", "keystore = "+keyStore+"\nkeystore-password = example", "truststore = "+keyStore+"\ntruststore-password = example"),
	[]flow{
		{name: "file_roll", sink: "sink.serializer = TEXT", send: labelled, read: textFiles, arrivals: 5},
		{
			name: "file_roll_named", send: labelled, read: textFiles, arrivals: 5,
			sink: "sink.serializer = header_and_text\nsink.pathManager.prefix = app-\nsink.pathManager.extension = txt",
		},
		{name: "file_roll_raw", sink: "sink.serializer = text\nsink.serializer.appendNewline = false", send: labelled, read: textFiles, arrivals: 3},
		{name: "http_sink", sink: "type = http\nendpoint = ${sys:webhook}/@\nrollback.200 = false\nbackoff.200 = false", send: labelled, read: posted, arrivals: 3},
		{
			name: "http_sink_typed", send: postBodies("", "{}"), read: posted,
			differs: &difference{
				listed: "an event with an empty body",
				flume:  []string{"status 200", `POST type=application/json accept=*/* "{}"`},
				sluice: []string{"status 200", `POST type=application/json accept=*/* ""`, `POST type=application/json accept=*/* "{}"`},
			},
			sink: "type = http\nendpoint = ${sys:webhook}/@\ndefaultRollback = false\ndefaultBackoff = false\ncontentTypeHeader = application/json\nacceptHeader = */*",
		},
	},
)
