//go:build integration

package hdfs

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

// How `hdfs dfs -text` prints an event whose timestamp is 1700000000000.
var printed = map[string]func(body string) string{
	"text": func(body string) string { return body },
	"json": func(body string) string { return `{"headers":{"timestamp":"1700000000000"},"body":"` + body + `"}` },
	"avro": func(body string) string { return `{"headers":{"timestamp":"1700000000000"},"body":"` + body + `"}` },

	"sequence":      func(body string) string { return fmt.Sprintf("1700000000000\t% x", body) },
	"sequence_text": func(body string) string { return "1700000000000\t" + body },
}

// writeFormat writes one file of three batches, and returns its name and how it should print. The bodies' lengths take
// from one to three bytes, and the longest, which does not shrink, is more than Hadoop's Snappy buffer holds.
func writeFormat(t *testing.T, format, compression string) (name, want string) {
	noise := make([]byte, 240_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	subdir := format + "-" + compression
	r := start(t, subdir, fmt.Sprintf("format = '%s'\ncompression = '%s'\nroll_idle = '1h'", format, compression))
	for _, batch := range [][]string{
		{"first", "", strings.Repeat("x", 127)},
		{strings.Repeat("y", 128), base64.URLEncoding.EncodeToString(noise), strings.Repeat("z", 300)},
		{"last"},
	} {
		events := agenttest.Lines(batch...)
		for i, body := range batch {
			events[i].Headers = map[string]string{"timestamp": "1700000000000"}
			r.sent = append(r.sent, body)
			want = want + printed[format](body) + "\n"
		}
		r.Feed("in", events...)
		r.awaitDelivery()
	}
	must(t, r.Stop())
	found := files(t, r.dir+"/"+subdir)
	if len(found) != 1 {
		t.Fatalf("%s: %d files", subdir, len(found))
	}
	return found[0].Name, want
}

func TestHadoopReadsEachFormat(t *testing.T) {
	t.Parallel()
	var names, wants []string
	for format := range printed {
		for _, compression := range []string{"none", "gzip", "snappy", "zstd", "deflate", "bzip2", "lz4"} {
			// Hadoop's own zstd codec is a native library, and Avro has no LZ4.
			if compression != "zstd" && format != "avro" || compression != "lz4" && format == "avro" {
				name, want := writeFormat(t, format, compression)
				names = append(names, name)
				wants = append(wants, want)
			}
		}
	}
	got, err := shared.Shell(t.Context(), append([]string{"-text"}, names...)...)
	must(t, err)
	for i, want := range wants {
		var found bool
		if got, found = strings.CutPrefix(got, want); !found {
			t.Fatalf("%s prints as %.200q", names[i], got)
		}
	}
	if got != "" {
		t.Errorf("Hadoop printed more: %.200q", got)
	}
}

func TestZstdLinesComeBackWhole(t *testing.T) {
	t.Parallel()
	name, want := writeFormat(t, "text", "zstd")
	stored, err := shared.Shell(t.Context(), "-cat", name)
	must(t, err)
	decoder, err := zstd.NewReader(nil)
	must(t, err)
	defer decoder.Close()
	got, err := decoder.DecodeAll([]byte(stored), nil)
	if err != nil || string(got) != want || !strings.HasSuffix(name, ".log.zst") {
		t.Errorf("%s holds %.200q: %v", name, got, err)
	}
}
