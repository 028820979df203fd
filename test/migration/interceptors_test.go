//go:build integration

package migration

import (
	"fmt"
	"strings"
)

// chain returns the properties of interceptors, each given as "type; key = value; ...".
func chain(interceptors ...string) string {
	names := "interceptors ="
	text := ""
	for i, one := range interceptors {
		names += fmt.Sprint(" i", i)
		for property := range strings.SplitSeq("type = "+one, "; ") {
			text += fmt.Sprintf("interceptors.i%d.%s\n", i, strings.ReplaceAll(property, `\`, `\\`))
		}
	}
	return names + "\n" + text
}

// extractors puts the first group of each pattern in a header of its own.
func extractors(patterns ...string) (interceptors []string) {
	for i, pattern := range patterns {
		interceptors = append(interceptors, fmt.Sprintf("regex_extractor; regex = %s; serializers = s; serializers.s.name = p%02d", pattern, i))
	}
	return interceptors
}

// dateFlow reads each text with its Joda pattern.
func dateFlow(patternsAndTexts ...string) flow {
	var interceptors, bodies []string
	for i := 0; i < len(patternsAndTexts); i += 2 {
		interceptors = append(interceptors, fmt.Sprintf("regex_extractor; regex = ^%d:(.*); serializers = s; serializers.s.name = timestamp; "+
			"serializers.s.type = %s; serializers.s.pattern = %s", i, millisSerializer, patternsAndTexts[i]))
		bodies = append(bodies, fmt.Sprintf("%d:%s", i, patternsAndTexts[i+1]))
	}
	return flow{name: "joda", source: chain(interceptors...), send: postBodies(bodies...), arrivals: len(bodies)}
}

const (
	uuidType         = "org.apache.flume.sink.solr.morphline.UUIDInterceptor$Builder"
	millisSerializer = "org.apache.flume.interceptor.RegexExtractorInterceptorMillisSerializer"
)

var (
	withAndWithout = post(event{Body: "without"}, event{headers{"timestamp": "1", "host": "h", "key": "k", "id": "i", "other": "o"}, "with"})
	logLines       = postBodies("INFO user=ann card=1234-5678", "DEBUG user=bob", "", "two\nERROR lines\r\n", "ünï 日本 ERROR")
)

var interceptorFlows = []flow{
	{name: "defaults", source: chain("timestamp", "HOST", "static", uuidType), send: withAndWithout, arrivals: 2},
	{name: "options", send: withAndWithout, arrivals: 2, source: chain(
		"org.apache.flume.interceptor.TimestampInterceptor$Builder; preserveExisting = true",
		"timestamp; headerName = seen",
		"host; preserveExisting = TRUE",
		"host; hostHeader = machine; useIP = false",
		"static; preserveExisting = false; value = a # not a comment",
		"static; key = unescaped; value = 日本",
		"static; key = region; value = ${env:REGION}-${env:NO_SUCH_VARIABLE:-1}",
		uuidType+"; preserveExisting = false; prefix = e-",
	)},
	{
		name: "remove_header", source: chain(`remove_header; withName = a; fromList = b , c; matching = x\d+`, "remove_header; fromList = d|e; fromListSeparator = [|]"),
		send: post(event{headers{"a": "", "b": "", "c": "", "d": "", "x1": "", "x1y": "stays", "ab": "stays"}, "body"}), arrivals: 1,
	},
	{name: "search_replace", send: logLines, arrivals: 5, source: chain(
		`search_replace; searchPattern = (?<=card=)\d{4}; replaceString = ****`,
		`search_replace; searchPattern = (\w+)=(?<value>\w+); replaceString = ${value}\$$1`,
		`search_replace; searchPattern = ^[A-Z]+\s`,
		`search_replace; searchPattern = $; replaceString = !`,
	)},
	{name: "empty_matches", source: chain(`search_replace; searchPattern = x*; replaceString = -`), send: postBodies("axxb", "x", ""), arrivals: 3},
	{
		name: "replace_charset", source: chain(`search_replace; searchPattern = \u00c3.; replaceString = e; charset = ISO-8859-1`),
		send: postBodies("café 日本"), arrivals: 1,
	},
	{name: "regex_keep", source: chain("regex_filter; regex = ERROR|^INFO"), send: logLines, arrivals: 3},
	{name: "regex_drop", source: chain("regex_filter; regex = ^(?!DEBUG).*user|lines$; excludeEvents = true"), send: logLines, arrivals: 3},
	{name: "regex_default", source: chain("regex_filter"), send: logLines, arrivals: 5},
	{
		name: "regex_extractor", send: logLines, arrivals: 5,
		source: chain(`regex_extractor; regex = ^(\w+) user=(\w+)(.*); serializers = a b; serializers.a.name = level; serializers.b.name = user`),
	},
	{
		name: "java_regexes", arrivals: 7,
		send: postBodies("abab a.b+c 12.50 USD", "Hello\tWORLD 日本語 é", "one\r\ntwo\r\n", "aaab [x] <y> a-z", "key: \"v\" 0x1F\n", "ÉCOLE école", "a\u00a0b"),
		source: chain(extractors(
			`(\w\w)\1`, `(?<pair>\w\w)\k<pair>`, `(\d+(?=\.\d+ USD))`, `((?<!\d)\.\w)`, `(\Qa.b+c\E)`, `(a++b)`, `(a*+a)`, `((?>a|ab)b)`,
			`(\p{Upper}{2,})`, `(\p{IsHan}+)`, `([\p{L}&&[^a-zA-Z]]+)`, `([a-z&&[^aeiou]]{2})`, `([a-c[x-z]]+)`, `(\p{Punct}+)`, `(\P{Alnum}+)`,
			`(?i)(hello)`, `(?x) ( \d+ \. \d+ ) # price`, `(?s)(one.*)`, `(one.*)`, `(?m)^(t.*)$`, `(\w+)$`, `(\w+)\Z`, `(\w+)\z`, `\A(\w)`,
			`(\h\w+)`, `(\R)`, `(\u65e5.)`, `(\x41|\0110)`, `([\[\]<>]+)`, `([\w-]+z)`, `(\p{XDigit}{2})\b`, `(".*?")`, `(\s\S)$`,
			`(?iu)(\u00e9cole)`,
		)...),
	},
	{name: "regex_dialect", source: chain(extractors(`(?i)(\u00e9)`, `(\s)`)...), send: postBodies("É\v"), differs: &difference{
		listed: "Also matches a vertical tab", flume: []string{"status 200", `[p01="\v"] "É\v"`}, sluice: []string{"status 200", `[p00="É"] "É\v"`},
	}},
	{
		name: "bad_date", send: postBodies("2024", "never"),
		source:  chain("regex_extractor; regex = (.+); serializers = s; serializers.s.name = at; serializers.s.pattern = yyyy; serializers.s.type = " + millisSerializer),
		differs: &difference{listed: "one with a bad date", flume: []string{"status 500"}, sluice: []string{"status 200", `[at="1704047400000"] "2024"`}},
	},
	dateFlow(
		"yyyy-MM-dd HH:mm:ss", "2024-03-05 07:08:09",
		"yyyy-MM-dd HH:mm", "2024-3-5 7:08",
		"dd/MMM/yyyy:HH:mm:ss Z", "05/Mar/2024:07:08:09 -0800",
		"yyyy-MM-dd'T'HH:mm:ss.SSSZZ", "2024-03-05T07:08:09.123+01:00",
		"yyyy-MM-dd'T'HH:mm:ss.SSS'Z'", "2024-03-05T07:08:09.5Z",
		"yyyyMMddHHmmss", "20240305070809",
		"EEE, d MMMM yy h:mm a", "Tue, 5 March 24 7:08 PM",
		"YYYY-DDD HH:mm:ss,SSS", "2024-065 07:08:09,010",
	),
}
