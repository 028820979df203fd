package translate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/javaregex"
)

func interceptors(c *component) {
	var names []string
	listed := c.words("interceptors")
	if len(distinct(listed)) < len(listed) {
		c.warn("interceptors", "an interceptor that is listed twice runs once; give the second a name of its own")
	}
	for _, name := range distinct(listed) {
		// In Flume the name is only the source's own. A source's name holds no dot, so this one is unique.
		s := c.part(c.root+"interceptors."+name+".", fmt.Sprintf("interceptor %q of %s", name, c), "interceptors", c.name+"."+name)
		s.translateFilter(interceptorTypes)
		if slices.Contains(c.parts, s) {
			names = append(names, s.Path[1])
		}
	}
	if names != nil {
		c.Set("interceptors", names)
	}
}

// noteHeaderSet notes that an interceptor gives a header a new value or removes it.
func (s *scope) noteHeaderSet(header string) {
	if header == s.topicHeader {
		s.topicHeader = ""
	}
}

func timestampInterceptor(s *scope) {
	s.Set("header", s.text("headerName", "timestamp"))
	s.Set("overwrite", !s.boolean("preserveExisting", false))
}

func hostInterceptor(s *scope) {
	s.Set("header", s.text("hostHeader", "host"))
	if s.boolean("useIP", true) {
		s.Set("use", "resolved_ip")
	} else {
		s.Set("use", "resolved_name")
	}
	s.Set("overwrite", !s.boolean("preserveExisting", false))
}

func staticInterceptor(s *scope) {
	key := s.text("key", "key")
	overwrite := !s.boolean("preserveExisting", true)
	s.Set("headers", map[string]string{key: s.text("value", "value")})
	s.Set("overwrite", overwrite)
	if overwrite {
		s.noteHeaderSet(key)
	}
}

func uuidInterceptor(s *scope) {
	s.Set("header", s.text("headerName", "id"))
	s.copyKey("prefix", "prefix")
	s.Set("overwrite", !s.boolean("preserveExisting", true))
}

func removeHeader(s *scope) {
	separator, err := regexp.Compile(s.regex("fromListSeparator", s.text("fromListSeparator", `\s*,\s*`), javaregex.OneLine).Text)
	if err != nil {
		s.refuse("fromListSeparator", "fromListSeparator: %v", err)
		return
	}
	names := append(separator.Split(s.text("fromList", ""), -1), s.text("withName", ""))
	for _, name := range names {
		s.noteHeaderSet(name)
	}
	names = distinct(slices.DeleteFunc(names, func(name string) bool { return name == "" }))
	if names != nil {
		s.Set("names", names)
	}
	if pattern := s.text("matching", ""); pattern != "" {
		s.Set("matching", s.regex("matching", pattern, javaregex.OneLine).Text)
	} else if names == nil {
		s.dropNoOp("it names no header")
	}
}

// bodyRegex rewrites a pattern for bodies. Those of most sources may hold line breaks.
func (s *scope) bodyRegex(key, java string, use javaregex.Use) javaregex.Pattern {
	if s.oneLine {
		use = javaregex.OneLine
	}
	pattern := s.regex(key, java, use)
	s.Set("pattern", pattern.Text)
	return pattern
}

func searchReplace(s *scope) {
	s.Set("pattern", s.bodyRegex("searchPattern", s.required("searchPattern"), javaregex.Replace).ForEveryMatch())
	replacement := s.text("replaceString", "")
	s.Set("replacement", replacement)
	s.encoding("charset")
	s.oneLine = s.oneLine && !strings.ContainsAny(replacement, "\r\n")
}

func regexFilter(s *scope) {
	s.bodyRegex("regex", s.text("regex", ".*"), javaregex.Search)
	if s.boolean("excludeEvents", false) {
		s.Set("action", "drop")
	} else {
		s.Set("action", "keep")
	}
}

func regexExtractor(s *scope) {
	pattern := s.bodyRegex("regex", s.required("regex"), javaregex.Search)
	headers := make([]string, pattern.Groups)
	dates := map[string]string{}
	serializers := strings.Fields(s.required("serializers"))
	for i, serializer := range serializers {
		prefix := "serializers." + serializer + "."
		name := s.required(prefix + "name")
		format := ""
		switch kind := s.text(prefix+"type", "default"); {
		case isType(kind, "default", "interceptor.RegexExtractorInterceptorPassThroughSerializer"):
		case isType(kind, "", "interceptor.RegexExtractorInterceptorMillisSerializer"):
			format = s.required(prefix + "pattern")
		default:
			s.needClass(prefix+"type", "do its work in a Wasm filter after this one; see `sluice filter new`")
			s.table(prefix)
		}
		if i >= len(headers) {
			s.warn("serializers", "the regex has no group for %q, so the header %q is never set", serializer, name)
			continue
		}
		headers[i] = name
		s.noteHeaderSet(name)
		if format != "" {
			dates[name] = format
		}
	}
	if !pattern.Named { // or a group would set the header of its own name
		headers = headers[:min(len(headers), len(serializers))]
	}
	s.Set("headers", headers)
	if len(dates) > 0 {
		s.Set("dates", dates)
		s.Set("time_zone", s.localZone())
	}
	if pattern.Groups == 0 {
		s.dropNoOp("its regex has no group")
	}
}

// dropNoOp leaves out an interceptor or selector that changes no event.
func (s *scope) dropNoOp(why string) {
	s.warn("type", "%s, so it does nothing and is left out", why)
	s.drop()
}

func (s *scope) drop() {
	s.parts = slices.DeleteFunc(s.parts, func(part *scope) bool { return part == s })
}
