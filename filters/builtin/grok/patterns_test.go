package grok

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	bt "github.com/sluice-stream/sluice/filters/builtin/internal/builtintest"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
	"github.com/sluice-stream/sluice/pipeline/pattern/named"
)

var namings = []string{"ecs", "legacy"}

func TestEveryBuiltInPatternCompiles(t *testing.T) {
	for _, names := range namings {
		known := named.Builtins(names)
		for name := range known {
			if _, err := compile("%{"+name+"}", known, false, 0); err != nil {
				t.Errorf("%s, %s: %v", names, name, err)
			}
		}
	}
}

func TestBasePatternsTakeAWholeValue(t *testing.T) {
	for name, values := range map[string][]string{
		"URIPATHPARAM":      {"/", "/help/", "/help/?page=2", "/a%20b?x[]=1|2"},
		"URI":               {"https://example.org/help/", "ftp://ann:pw@192.0.2.1:21/", "file:///etc/hosts"},
		"DATESTAMP":         {"4/7/26 21:05:09", "31.12.2026-00:00:60"},
		"TIME":              {"21:15:0", "7:05:09,123"},
		"TIMESTAMP_ISO8601": {"2026-01-02T03:04:05.678+01:00", "2026-1-2 03:04"},
		"HTTPDATE":          {"03/Mär/2026:03:04:05 -0700"},
		"IP":                {"255.0.10.099", "::", "2001:db8::8:1", "::ffff:192.0.2.1", "1:2:3:4:5:6:7:8", "fe80::1%eth0"},
		"HOSTPORT":          {"db-1.example.org.:5432"},
		"MAC":               {"00:1a:2B:3c:4d:5e", "001a.2b3c.4d5e"},
		"NUMBER":            {"-1.5", ".5", "+7"},
		"QS":                {`""`, `"a \" b"`, `'a " b'`},
		"PATH":              {"/srv/übung/a.log", `C:\Program Files\a`, `\\host\share`},
		"EMAILADDRESS":      {"ann.lee+tag@example.org"},
		"LOGLEVEL":          {"WARNING", "err", "Info"},
	} {
		var cases []bt.Case
		for _, value := range values {
			cases = append(cases, bt.Case{In: value + "\t", Body: fmt.Sprintf(`{"v":%q}`, value)})
		}
		bt.Check(t, Interceptor, asJSON+`patterns = '^%{`+name+`:v}\t'`, cases...)
	}
}

func TestBasePatternsRefuseWhatOnlyLooksRight(t *testing.T) {
	for name, value := range map[string]string{
		"IPV4": "192.0.2.256", "IPV6": "1:2:3", "POSINT": "0", "TIME": "10:61:00", "MONTH": "Janvier", "QS": `"open`, "UNIXPATH": "a/b",
	} {
		bt.Check(t, Interceptor, "patterns = '^%{"+name+"}$'", bt.Case{In: value, Fails: "no grok pattern matches"})
	}
}

func TestAGreedyPatternTakesNoDigitsFromAnAddressOrANumber(t *testing.T) {
	bt.Check(t, Interceptor, "patterns = '%{GREEDYDATA}%{IP:ip}%{GREEDYDATA}%{NUMBER:port} ssh2'",
		bt.Case{In: "from 198.51.100.27 port 50412 ssh2", Headers: bt.H{"ip": "198.51.100.27", "port": "50412"}})
}

// flatten returns path=value for each value in a JSON document.
func flatten(path string, value any) (pairs []string) {
	object, ok := value.(map[string]any)
	if !ok {
		text, _ := json.Marshal(value)
		return []string{path[1:] + "=" + string(text)}
	}
	for name, member := range object {
		pairs = append(pairs, flatten(path+"."+name, member)...)
	}
	return pairs
}

func TestLogFormatsUnderBothNamings(t *testing.T) {
	const syslog = "Feb  3 04:05:06 web2 "
	const proxy = syslog + "haproxy[9]: 192.0.2.1:4000 [03/Feb/2026:04:05:06.789] www app/s1 "
	for _, c := range []struct{ name, line, ecs, legacy string }{ // the fields are separated by ;
		{"COMBINEDAPACHELOG", accessLine,
			`source.address="192.0.2.1";user.name="ann";url.original="/cart";http.response.body.bytes=512;user_agent.original="curl/8.5"`,
			`clientip="192.0.2.1";ident="-";verb="GET";response="200";agent="\"curl/8.5\""`},
		{"COMMONAPACHELOG", `::1 - - [03/Feb/2026:04:05:06 +0000] "\x16\x03" 400 -`, `http.response.status_code=400`, `rawrequest="\\x16\\x03"`},
		{"HTTPD_ERRORLOG", "[Tue Feb 03 04:05:06.1 2026] [ssl:warn] [pid 7:tid 8] [client 192.0.2.1:99] AH01909: bad name",
			`log.level="warn";process.thread.id=8;source.port=99;error.code="AH01909";message="bad name"`,
			`module="ssl";pid="7";clientport="99";errorcode="AH01909"`},
		{"SYSLOGLINE", syslog + "sshd[77]: closed", `host.hostname="web2";process.name="sshd";process.pid=77;message="closed"`,
			`logsource="web2";program="sshd";pid="77";message="closed"`},
		{"SYSLOG5424LINE", `<13>1 2026-02-03T04:05:06Z web2 app 5 - [a b="c"] up`,
			`log.syslog.priority=13;process.pid=5;system.syslog.structured_data="[a b=\"c\"]";message="up"`,
			`syslog5424_pri="13";syslog5424_app="app";syslog5424_msg="up"`},
		{"CRONLOG", syslog + "CRON[1]: (ann) CMD (make)", `user.name="ann";system.cron.action="CMD"`, `user="ann";message="make"`},
		{"SYSLOGPAMSESSION", syslog + "su: pam_unix(su:session): session opened for user bob by ann",
			`system.auth.pam.session_state="opened";user.name="bob"`, `pam_caller="su:session";pam_by="ann"`},
		{"JAVASTACKTRACEPART", "\tat shop.Cart$Item.<init>(Cart.java:31)",
			`java.log.origin.class.name="shop.Cart$Item";log.origin.file.line=31`, `file="Cart.java";line="31"`},
		{"CATALINALOG", "Feb 3, 2026 4:05:06 AM shop.Main start\nSEVERE: down",
			`log.origin.function="start";log.level="SEVERE";message="down"`, `class="shop.Main";logmessage="start\nSEVERE: down"`},
		{"TOMCATLOG", "2026-02-03 04:05:06,789 +0100 | WARN | shop.Main - slow", `log.level="WARN";message="slow"`, `level="WARN";logmessage="slow"`},
		{"HAPROXYHTTP", proxy + `1/2/3/4/10 200 99 - - ---- 5/6/7/8/0 0/0 {a|b} "GET /x?y=1 HTTP/1.1"`,
			`haproxy.server_name="s1";haproxy.connection_wait_time_ms=3;url.query="y=1";haproxy.http.request.captured_headers="a|b"`,
			`haproxy_milliseconds="789";time_backend_response="4";srvconn="8";http_request="/x?y=1"`},
		{"HAPROXYTCP", proxy + "-1/2/30 99 cD 5/6/7/8/0 0/4", `source.bytes=99;haproxy.backend_queue=4`, `time_queue="-1";termination_state="cD"`},
		{"ELB_ACCESS_LOG", `2026-02-03T04:05:06.7Z lb 192.0.2.1:4000 10.0.0.2:80 0.5 0.25 0.125 200 201 3 4 "GET https://example.org:443/a?b HTTP/1.1" "ua" C TLSv1.2`,
			`aws.elb.backend_processing_time.sec=0.25;url.port=443;url.query="b";aws.elb.ssl_protocol="TLSv1.2"`,
			`backend_response=201;urihost="example.org:443";params="?b"`},
		{"S3_ACCESS_LOG", `ab12 pics [03/Feb/2026:04:05:06 +0000] 192.0.2.1 - R1 REST.GET.OBJECT a.png "GET /a.png HTTP/1.1" 200 - 5 6 7 8 "-" "ua" - H SigV4 C QueryString h TLSv1.3`,
			`aws.s3access.key="a.png";aws.s3access.turn_around_time=8;aws.s3access.tls_version="TLSv1.3"`, `bucket="pics";object_size=6;agent="\"ua\""`},
		{"CLOUDFRONT_ACCESS_LOG", strings.ReplaceAll("2026-02-03 04:05:06 FRA56-P1 9 192.0.2.1 GET d.example.net /a 200 - ua q=1 - Hit id= example.org https 3 0.5 - TLSv1.3 C Miss", " ", "\t"),
			`aws.cloudfront.x_edge_location="FRA56-P1";url.query="q=1";aws.cloudfront.time_taken=0.5`, `sc_bytes=9;ssl_cipher="C";x_edge_response_result_type="Miss"`},
		{"REDISLOG", "[12] 03 Feb 04:05:06.789 * Ready", `process.pid=12`, `pid="12";timestamp="03 Feb 04:05:06.789"`},
		{"REDISMONLOG", `1770000000.5 [2 192.0.2.1:4000] "get" "k"`, `client.port=4000;redis.command.name="get"`, `database="2";params="\"k\""`},
		{"MONGO3_LOG", "2026-02-03T04:05:06.789+0000 W STORAGE  [conn4] low", `log.level="W";mongodb.context="conn4"`, `component="STORAGE";message="low"`},
		{"MONGO_SLOWQUERY", "query shop.carts query: { id: 1 } ntoreturn:1 ntoskip:2 nscanned:3 nreturned:4 reslen:5 600ms",
			`mongodb.collection="carts";mongodb.profile.duration=600`, `query="{ id: 1 }";nreturned="4"`},
		{"POSTGRESQL", "02/03/2026 04:05:06 UTC ann 5f.1a 42", `event.timezone="UTC";user.name="ann";process.pid=42`, `connection_id="5f.1a";pid="42"`},
		{"SQUID3", "1770000000.123     45 192.0.2.1 TCP_HIT/200 99 GET http://example.org/ - HIER_NONE/- text/html",
			`squid.request.duration=45;event.action="TCP_HIT";http.response.mime_type="text/html"`, `status_code="200";hierarchy_code="HIER_NONE"`},
		{"BIND9", "03-Feb-2026 04:05:06.789 queries: info: client @0x1f 192.0.2.1#4000 (example.org): query: example.org IN AAAA + (192.0.2.53)",
			`dns.question.class="IN";dns.question.type="AAAA";server.ip="192.0.2.53"`, `querytype="AAAA +";dns="192.0.2.53"`},
		{"RUBY_LOGGER", "W, [2026-02-03T04:05:06.7 #42]  WARN -- job: late", `process.pid=42;process.name="job"`, `loglevel="WARN";message="late"`},
		{"RAILS3", "Started GET \"/\" for ::1 at 2026-02-03 04:05:06 +0100\nProcessing by Home#show as HTML\nCompleted 200 OK in 5ms (Views: 1.5ms | ActiveRecord: 2.5ms)",
			`rails.controller.action="show";rails.request.duration.view=1.5`, `controller="Home";activerecordms="2.5"`},
	} {
		for i, want := range []string{c.ecs, c.legacy} {
			step := bt.Step(t, Interceptor, fmt.Sprintf("%spatterns = '%%{%s}'\nnames = %q", asJSON, c.name, namings[i]))
			out, reasons := bt.Run(t, step, agenttest.Event{Body: c.line})
			var body any
			if len(out) != 1 || json.Unmarshal([]byte(out[0].Body), &body) != nil {
				t.Errorf("%s, %s: got %v, %v", c.name, namings[i], out, reasons)
				continue
			}
			for pair := range strings.SplitSeq(want, ";") {
				if !slices.Contains(flatten("", body), pair) {
					t.Errorf("%s, %s: %s lacks %s", c.name, namings[i], out[0].Body, pair)
				}
			}
		}
	}
}
