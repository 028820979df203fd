package lines

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-stream/sluice/pipeline"
)

const stamp = "2026-01-02T03:04:05.678901234Z"

// cri returns entries such as "stdout F text" with their times and line feeds.
func cri(entries ...string) (log string) {
	for _, entry := range entries {
		log += stamp + " " + entry + "\n"
	}
	return log
}

func docker(stream, text string) string {
	quoted, _ := json.Marshal(text)
	return fmt.Sprintf(`{"log":%s,"stream":%q,"time":%q}`+"\n", quoted, stream, stamp)
}

func containers(t testing.TB, limit int, rule *Multiline) Text {
	keys := text(t, limit, "", rule)
	keys.Format = formatContainer
	return keys
}

var unindented = &Multiline{Start: mustCompile(`^\S`), Timeout: time.Second}

func TestPiecesAndTracesAreJoinedStreamByStream(t *testing.T) {
	for name, c := range map[string]struct {
		rule  *Multiline
		input string
		want  []string
	}{
		"pieces": {
			nil, cri("stdout P a", "stderr P x", "stderr F y", "stdout P \r", "stdout F b\r", "stdout F", "stdout P c", "stdout F "),
			[]string{"xy", "a\rb", "c"},
		},
		"a split character": {nil, cri("stdout P \xe2\x82", "stderr F x", "stdout F \xac"), []string{"x", "€"}},
		"docker": {
			nil, docker("stdout", "a") + docker("stderr", "<x>\r\n") + docker("stdout", "b") + docker("stdout", "\n") + cri("stdout F c"),
			[]string{"<x>", "ab", "c"},
		},
		"neither format": {nil, cri("stdout P a") + "plain\r\n{\"log\":1}\n" + cri("stdout F b"), []string{"plain", `{"log":1}`, "ab"}},
		"no last piece":  {nil, cri("stderr P x", "stdout P a"), []string{"x", "a"}},
		"traces": {
			unindented, cri("stderr F E", "stdout F a", "stderr P  ", "stdout F  b", "stdout F c", "stderr F at", "stderr F F"),
			[]string{"a\n b", "E\n at", "c", "F"},
		},
	} {
		for every := 1; every < 90; every += 7 {
			got := survivesRestarts(t, containers(t, 20, c.rule), c.input, every)
			if !slices.Equal(got.bodies, c.want) || got.failed != nil {
				t.Fatalf("%s: got %q, and %q failed; want %q", name, got.bodies, got.failed, c.want)
			}
		}
	}
}

func TestAnEventHasTheTimeAndStreamOfItsFirstPiece(t *testing.T) {
	keys := containers(t, 99, unindented)
	f := follow(keys)
	keys.SharePath(f.events, "/var/log/pods/shop_web-1_0a1b/nginx/0.log")
	f.write(cri("stderr P a") + "2027-01-01T00:00:00+01:00 stderr F b\n2027-01-01T00:00:00+01:00 stderr F  c\n")
	f.wait(time.Second)
	var got string
	for name, value := range f.events.At(0).Headers() {
		got += fmt.Sprintf("%s=%s ", name, value)
	}
	if got != "namespace=shop pod=web-1 container=nginx stream=stderr timestamp=1767323045678 timestamp_ns=1767323045678901234 " {
		t.Error(got)
	}
}

func TestAQuietStreamTimesOutWhileTheOtherIsBusy(t *testing.T) {
	f := follow(containers(t, 99, unindented))
	f.write(cri("stderr F E", "stderr F  at", "stdout F a"))
	f.wait(600 * time.Millisecond)
	f.write(cri("stdout F  b"))
	f.wait(600 * time.Millisecond)
	f.want(t, "E\n at")
	f.restart(t)
	f.write(cri("stderr F  late", "stdout F  c"))
	f.wait(time.Second)
	f.want(t, "E\n at", "a\n b\n c", " late")
}

func TestAPieceWaitsLongForItsRestAndHoldsNothingUp(t *testing.T) {
	f := follow(containers(t, 99, unindented))
	f.write(cri("stdout P bye", "stderr F x"))
	f.wait(unfinishedTimeout / 2)
	f.want(t, "x")
	f.wait(unfinishedTimeout / 2)
	f.want(t, "x", "bye")
}

func TestTheSizeLimitAppliesToWhatTheProgramWrote(t *testing.T) {
	input := cri("stdout P abc", "stdout F d", "stdout P abc", "stderr F x", "stdout P defghijklmnop", "stdout F q", "stdout F z")
	got := survivesRestarts(t, containers(t, 4, nil), input, 11)
	if !slices.Equal(got.bodies, []string{"abcd", "x", "z"}) || !slices.Equal(got.failed, []string{"abcd"}) ||
		!strings.Contains(got.reasons[0], "has 17 bytes") {
		t.Errorf("got %v", got)
	}
}

func FuzzContainer(f *testing.F) {
	f.Add("0a\n5 b\n2c\n7 d\n8 e\n1 f\n1 gggggg\n3h", uint8(5), uint8(40), true)
	f.Fuzz(func(t *testing.T, script string, limit, every uint8, join bool) {
		var input string
		for step := range strings.FieldsFuncSeq(script[:min(len(script), 500)], func(r rune) bool { return r == '\n' }) {
			stream := []string{"stdout", "stderr"}[step[0]/5%2]
			text := step[1:]
			input += []string{
				cri(stream + " P " + text), cri(stream + " F " + text), docker(stream, text), docker(stream, text+"\n"), text + "\n",
			}[step[0]%5]
		}
		keys := containers(t, int(limit)+1, nil)
		if join {
			keys.Multiline = unindented
		}
		survivesRestarts(t, keys, input, int(every)+1)
	})
}

func BenchmarkContainer(b *testing.B) {
	const count = 1000
	text := strings.Repeat("x", 190) + ` "GET /" 200`
	for name, entry := range map[string]string{"cri": cri("stdout F " + text), "docker": docker("stdout", text+"\n")} {
		for joining, rule := range map[string]*Multiline{"lines": nil, "presets": {Preset: languages}} {
			b.Run(name+"/"+joining, func(b *testing.B) {
				block := []byte(strings.Repeat(entry, count))
				s := containers(b, 1<<20, rule).NewSplitter(0)
				b.ReportAllocs()
				for b.Loop() {
					batch := pipeline.NewBatch()
					s.Split(batch, block, unlimited)
					batch.Release()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/line")
			})
		}
	}
}
