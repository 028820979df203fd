package translate

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/javaregex"
	"github.com/sluice-stream/sluice/cmd/sluice/internal/flume/tomldoc"
)

var globSpecial = regexp.MustCompile(`[*?\[\]{}\\]`)

func taildirSource(s *scope) {
	s.oneLine = true
	groups := map[string]map[string]any{}
	for _, name := range strings.Fields(s.required("filegroups")) {
		key := "filegroups." + name
		if s.text(key, "") == "" {
			s.warn("filegroups", "%s is not set, so the group is left out%s", key, listHint(name))
			continue
		}
		dir, pattern := filepath.Split(s.absolute(s.text(key, "")))
		if strings.HasPrefix(pattern, "*") {
			s.refuse(key, "Flume would stop on %q too: the file's name is a regex, so write .%[1]s", pattern)
		}
		groups[name] = map[string]any{
			"paths":      []string{globSpecial.ReplaceAllString(dir, `\$0`) + "*"},
			"name_regex": s.regex(key, pattern, javaregex.OneLine).Text,
		}
		if headers := s.table("headers." + name + "."); len(headers) > 0 {
			groups[name]["headers"] = headers
		}
	}
	if len(groups) == 0 {
		s.leaveOut("filegroups", "it has no file group")
	} else if len(groups) > 1 {
		s.Set("groups", groups)
	} else {
		only := slices.Collect(maps.Values(groups))[0]
		for _, key := range []string{"paths", "name_regex", "headers"} {
			if only[key] != nil {
				s.Set(key, only[key])
			}
		}
	}
	s.Set("handover_file", s.absolute(s.text("positionFile", filepath.Join(s.Home, ".flume", "taildir_position.json"))))
	if s.boolean("skipToEnd", false) {
		s.Set("start_at", "end")
	}
	s.Set("keep", []string{"empty_lines", "bom"})
	s.optionalHeader("file_header", "fileHeader", s.text("fileHeaderKey", "file"))
	s.optionalHeader("offset_header", "byteOffsetHeader", "byteoffset")
	s.ignoreTuning("maxBatchCount", "idleTimeout", "writePosInterval", "cachePatternMatching")
}

func (s *scope) optionalHeader(to, key, header string) {
	if s.boolean(key, false) {
		s.Set(to, header)
	}
}

func spooldirSource(s *scope) {
	dir := s.absolute(s.required("spoolDir"))
	s.Set("path", dir)
	if s.boolean("recursiveDirectorySearch", false) {
		s.Set("recursive", true)
	}
	for _, keys := range [][2]string{{"includePattern", "name_regex"}, {"ignorePattern", "exclude_regex"}} {
		if pattern := s.text(keys[0], ""); pattern != "" {
			s.Set(keys[1], s.regex(keys[0], pattern, javaregex.OneLine).Text)
		}
	}
	s.Set("poll_interval", max(s.duration("pollDelay", 500, time.Millisecond), time.Millisecond))
	s.Set("unfinished_suffixes", []string{}) // Flume reads files of any name
	s.spoolMarks(dir)
	s.optionalHeader("file_header", "fileHeader", s.text("fileHeaderKey", "file"))
	s.optionalHeader("basename_header", "basenameHeader", s.text("basenameHeaderKey", "basename"))
	if order := s.choice("consumeOrder", "oldest", "youngest", "random"); order == "youngest" {
		s.warnUnsupported("consumeOrder", "the oldest file is read first")
	}
	s.ignoreTuning("maxBackoff", "bufferMaxLines")

	if deserializer := s.text("deserializer", "LINE"); strings.EqualFold(deserializer, "avro") {
		s.needJava("deserializer", "Sluice does not read Avro files", "spool text")
	} else if !isType(deserializer, "line", "serialization.LineDeserializer$Builder") {
		s.needClass("deserializer", "use LINE; to join lines into records, import the file and set multiline")
	}
	s.Set("keep", []string{"empty_lines", "cr", "bom"})
	s.encoding("inputCharset")
	s.eventSize(4 * s.integer(s.firstSet("bufferMaxLineLength", "deserializer.maxLineLength"), 2048))
	s.warnUnsupported("decodeErrorPolicy", "UTF-8 passes as it is, and a line that is invalid in another charset becomes a dead letter")
	if !isUTF8(s.text("deserializer.outputCharset", "UTF-8")) {
		s.warnUnsupported("deserializer.outputCharset", "bodies are UTF-8")
	}
}

func (s *scope) spoolMarks(dir string) {
	tracker := s.text("trackerDir", ".flumespool")
	if !filepath.IsAbs(tracker) {
		tracker = filepath.Join(dir, tracker)
	}
	s.Set("done_suffix", s.text("fileSuffix", ".COMPLETED"))
	policy := s.choice("trackingPolicy", "rename", "tracker_dir")
	if s.choice("deletePolicy", "never", "immediate") == "immediate" {
		s.Set("when_done", "delete")
	} else if policy == "tracker_dir" {
		s.Set("when_done", "track")
	}
	s.Set("tracker_dir", tracker)
}

func execSource(s *scope) {
	s.oneLine = true
	if shell := s.words("shell"); len(shell) > 0 {
		s.Set("command", s.required("command"))
		s.Set("shell", shell)
	} else {
		s.Set("command", strings.Fields(s.required("command")))
	}
	s.Set("dir", s.WorkDir)
	delay := max(s.duration("restartThrottle", 10000, time.Millisecond), time.Millisecond)
	s.Set("restart", "never")
	if s.boolean("restart", false) {
		s.Set("restart", "always")
		s.Set("restart_delay", delay)
		s.Set("max_restart_delay", delay)
	}
	s.Set("keep", []string{"empty_lines", "bom"})
	s.ignoreTuning("batchTimeout", "logStdErr", "charset") // Flume encodes a line again as it decoded it
}

func seqSource(s *scope) {
	s.oneLine = true
	s.Set("count", max(s.integer("totalEvents", 0), 0))
}

func stressSource(s *scope) {
	s.Set("size", tomldoc.Size(s.integer("size", 500)))
	total := max(s.integer("maxTotalEvents", 0), 0)
	successful := max(s.integer("maxSuccessfulEvents", 0), 0)
	if total == 0 || successful > 0 && successful < total {
		total = successful
	}
	s.Set("count", total)
	s.Set("rate", max(s.integer("maxEventsPerSecond", 0), 0))
}
