package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-stream/sluice/cmd/sluice/internal/top/live"
	"github.com/sluice-stream/sluice/pipeline"
	"github.com/sluice-stream/sluice/pipeline/agent"
	"github.com/sluice-stream/sluice/pipeline/agenttest"
)

func ask(page http.Handler, method, path string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	page.ServeHTTP(answer, httptest.NewRequest(method, path, nil))
	return answer
}

func TestEveryAnswerHasThePolicy(t *testing.T) {
	page := Page(func() agent.Status { return agent.Status{} })
	for request, want := range map[string]int{"GET /": 200, "GET /main.js": 200, "GET /web.go": 404, "POST /view.json": 405} {
		method, path, _ := strings.Cut(request, " ")
		got := ask(page, method, path)
		if got.Code != want || !strings.HasPrefix(got.Header().Get("Content-Security-Policy"), "default-src 'none';") {
			t.Errorf("%s: %d %v", request, got.Code, got.Header())
		}
	}
}

func TestAnOldSampleIsNotServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hang := make(chan struct{})
		page := Page(func() agent.Status { <-hang; return agent.Status{} })
		time.Sleep(time.Minute)
		during := ask(page, "GET", "/view.json").Code
		close(hang)
		synctest.Wait()
		if after := ask(page, "GET", "/view.json").Code; during != 503 || after != 200 {
			t.Errorf("%d while the status hangs, and %d after", during, after)
		}
	})
}

func TestSamplingLetsGoOfAnUnusedPage(t *testing.T) {
	var freed atomic.Bool
	source := new(agent.Status)
	runtime.AddCleanup(source, freed.Store, true)
	Page(func() agent.Status { return *source })
	agenttest.Eventually(t, "the status function is garbage", func() bool { runtime.GC(); return freed.Load() })
}

func TestHistoryIsBounded(t *testing.T) {
	s := new(snapshot)
	for i := range 1000 {
		name := fmt.Sprint(i)
		s = s.next(live.View{Time: time.Unix(int64(i), 0), Total: live.Total{Queued: i},
			Nodes: []*live.Node{{ID: name, Kind: pipeline.KindSink}}, Findings: []live.Finding{{Key: "lasting"}, {Key: name}}})
	}
	if queued := s.History["queued"]; len(queued) != maxSamples || queued[maxSamples-1] != 999 || len(s.History) != 5 {
		t.Errorf("%d series, and queued is %v", len(s.History), queued)
	}
	if len(s.Recent) != maxEpisodes+2 || s.Recent[0].Key != "999" || s.Recent[maxEpisodes+1].Key != "lasting" {
		t.Errorf("the recent problems are %v", s.Recent)
	}
}

func TestAProblemThatSoonReturnsIsOneEpisode(t *testing.T) {
	var episodes []episode
	for second := range int64(200) {
		view := live.View{Time: time.Unix(second, 0)}
		if second == 10 || second == 40 || second == 150 {
			view.Findings = []live.Finding{{Key: "flaky"}}
		}
		episodes = updateEpisodes(episodes, view)
	}
	var got []int64
	for _, e := range episodes {
		got = append(got, e.Since.Unix(), e.Until.Unix())
	}
	if want := []int64{150, 151, 10, 41}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
