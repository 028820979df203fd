//go:build integration

package migration

import (
	"slices"
	"strings"
	"time"
)

const (
	onPort     = "\nbind = 127.0.0.1\nport = ${sys:@}\n"
	syslogPort = "\nhost = 127.0.0.1\nport = ${sys:@}\n"
	// awkward holds the lines that a reader might tidy.
	awkward = "\ufefffirst\ncrlf\r\n\n  spaces \n日本語 ü\nlast\n"
)

// recently is an RFC 3164 time, which has no year.
var recently = time.Now().UTC().Add(-48 * time.Hour).Format(time.Stamp)

var syslogMessages = []string{
	"<34>" + recently + " web-1 su[230]: 'su root' failed\n",
	"<165>1 2024-03-05T07:08:09+02:00 web-2.example.com app 77 ID47 [origin ip=\"192.0.2.1\"] started\n",
	"<13>1 2024-03-05T07:08:09Z web-3 app - - - ünïcode\n",
}

var sourceFlows = []flow{
	{name: "netcat", source: "type = NetCat" + onPort, send: stream(awkward), arrivals: 6},
	{name: "netcat_quiet", source: "type = org.apache.flume.source.NetcatSource\nack-every-event = false" + onPort, send: stream("a\nb\n"), arrivals: 2},
	{name: "netcat_gbk", source: "type = netcat\nencoding = GBK" + onPort, send: stream("\xc4\xe3\xba\xc3\n"), arrivals: 1},
	{
		name: "netcat_limit", source: "type = netcat" + onPort, arrivals: 1,
		send: stream(strings.Repeat("é", 511) + "\n" + strings.Repeat("x", 512) + "\n"),
	},
	{name: "netcat_unfinished", source: "type = netcat" + onPort, send: stream("whole\nhalf"), differs: &difference{
		listed: "a last line with no line feed",
		flume:  []string{`reply "OK\n"`, `[] "whole"`},
		sluice: []string{`reply "OK\nOK\n"`, `[] "whole"`, `[] "half"`},
	}},
	{
		name: "netcatudp", source: "type = netcatudp\nremoteAddress = from\ninterceptors = i\ninterceptors.i.type = remove_header\ninterceptors.i.withName = from" + onPort,
		send: datagrams("one\n", "two", "three\nfour\n"), differs: &difference{
			listed: "the first line of a datagram",
			flume:  []string{`[] "one"`, `[] "two"`, `[] "three"`},
			sluice: []string{`[] "one"`, `[] "two"`, `[] "three"`, `[] "four"`},
		},
	},

	{name: "http", arrivals: 5, send: requests(
		request{"POST", "/", "application/json", `[{"headers":{"a":"1","ü":"é"},"body":"日本\nb"},{"headers":{},"body":""}]`},
		request{"POST", "/any/path?x=1", "text/plain; charset=UTF-8", `[{"headers":{"n":12,"t":true},"body":"numbers"}]`},
		request{"GET", "/", "application/json", `[{"headers":{},"body":"get"}]`},
		request{"POST", "/", "application/json", `[{"body":"no headers"}]`},
		request{"POST", "/", "application/json", `[]`},
		request{"POST", "/", "application/json", `[{"body":`},
		request{"POST", "/", "application/json", `{"body":"no array"}`},
	)},
	{name: "http_odd", send: requests(request{"POST", "/", "application/json", ""}, request{"OPTIONS", "/", "", ""}), differs: &difference{
		listed: "500 to an empty body", flume: []string{"status 500", "status 403"}, sluice: []string{"status 400", "status 405"},
	}},
	{
		name: "http_blob", source: "handler = org.apache.flume.sink.solr.morphline.BlobHandler", arrivals: 1,
		send: requests(request{"POST", "/?kind=raw&who=a%20b", "application/octet-stream", "\x00\xff\nbytes"}),
	},

	{name: "syslogtcp", source: "type = syslogtcp" + syslogPort, send: stream(strings.Join(syslogMessages, "")), arrivals: 3},
	{name: "syslog_all", source: "type = syslogtcp\nkeepFields = all\nclientIPHeader = from" + syslogPort, send: stream(strings.Join(syslogMessages, "")), arrivals: 3},
	{name: "syslog_some", source: "type = syslogtcp\nkeepFields = timestamp hostname" + syslogPort, send: stream(strings.Join(syslogMessages, "")), arrivals: 3},
	{name: "syslog_invalid", source: "type = syslogtcp" + syslogPort, send: stream("no priority\n"), differs: &difference{
		listed: "an invalid message no time or sender",
		flume:  []string{`reply ""`, `[Facility="0" Severity="0" flume.syslog.status="Invalid"] "no priority"`},
		sluice: []string{`reply ""`, `[Facility="0" Severity="0" flume.syslog.status="Invalid" peer="127.0.0.1" timestamp="NOW"] "no priority"`},
	}},
	{name: "syslogudp", source: "type = syslogudp" + syslogPort, send: datagrams(syslogMessages...), arrivals: 3},
	{
		name: "multiport", source: "type = multiport_syslogtcp\nhost = 127.0.0.1\nports = ${sys:@spare} ${sys:@}\nportHeader = port",
		send: stream(strings.Join(syslogMessages, "")), arrivals: 3,
	},

	{name: "exec", source: "type = exec\ncommand = cat exec.txt", files: map[string]string{"exec.txt": awkward + "unfinished"}, arrivals: 7},
	{name: "exec_shell", source: "type = exec\nshell = /bin/sh -c\ncommand = for n in 1 2; do echo \"$n  $REGION\"; done", arrivals: 2},
	{name: "exec_cr", source: "type = exec\ncommand = cat cr.txt", files: map[string]string{"cr.txt": "a\rb\n"}, differs: &difference{
		listed: "Ends a line at a lone CR", flume: []string{`[] "a"`, `[] "b"`}, sluice: []string{`[] "a\rb"`},
	}},
	{name: "seq", source: "type = seq\ntotalEvents = 5", arrivals: 5},
	{name: "stress", source: "type = org.apache.flume.source.StressSource\nsize = 4\nmaxTotalEvents = 3", arrivals: 3},

	{
		name: "taildir", arrivals: 8, read: inAnyOrder,
		source: `type = TAILDIR
			filegroups = app audit
			filegroups.app = ${sys:dir}/tail/app(?!-debug).*[.]log
			filegroups.audit = ${sys:dir}/tail/audit.txt
			headers.audit.kind = audit
			fileHeader = true
			byteOffsetHeader = true`,
		files: map[string]string{"tail/app.log": awkward, "tail/app-2.log": "second\n", "tail/app-debug.log": "no\n", "tail/app.log.1": "no\n", "tail/audit.txt": "audited\n"},
	},
	{
		name: "spooldir", arrivals: 8 + 4,
		source: `type = spooldir
			spoolDir = spool
			ignorePattern = .*\\.part
			fileHeader = true
			basenameHeader = true
			basenameHeaderKey = name`,
		files: map[string]string{"spool/a.log": awkward + "unfinished", "spool/b.log": "b\n", "spool/c.part": "no\n", "spool/d.COMPLETED": "no\n", "spool/.hidden": "no\n"},
		read: func(a *agent, f flow) []string {
			names, _ := a.filesIn("spool")
			names = slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, ".log") || name[0] == '.' })
			return append(inAnyOrder(a, f), names...)
		},
	},
	{
		name: "spooldir_empty", source: "type = spooldir\nspoolDir = empty", files: map[string]string{"empty/a": "", "empty/b": "b\n"}, read: inAnyOrder,
		differs: &difference{listed: "an event of an empty file", flume: []string{`[] ""`, `[] "b"`}, sluice: []string{`[] "b"`}},
	},
	{
		name: "spooldir_long", source: "type = spooldir\nspoolDir = long\ndeserializer.maxLineLength = 4",
		files:   map[string]string{"long/a": "abcdef\n"},
		differs: &difference{listed: "Splits a long line", flume: []string{`[] "abcd"`, `[] "ef"`}, sluice: []string{`[] "abcdef"`}},
	},
}
