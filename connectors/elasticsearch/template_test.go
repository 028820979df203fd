package elasticsearch

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice-stream/sluice/pipeline"
)

func logsTemplate(s *sink) {
	s.AddTimestamp = true
	s.IndexTemplate = "logs"
}

func templateFile(t *testing.T, content string) func(*sink) {
	path := filepath.Join(t.TempDir(), "template.json")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return func(s *sink) { s.IndexTemplateFile = pipeline.Path(path) }
}

func TestThePatternComesFromTheIndex(t *testing.T) {
	for index, want := range map[string]string{"Web": "web", "app-%{body.app}-%Y.%m.%d": "app-*-*.*.*", "a%Y%m%%": "a*%"} {
		s := open(t, unusedURL, index, logsTemplate)
		if got := fmt.Sprint(s.template["index_patterns"]); got != "["+want+"]" {
			t.Errorf("%s gave %s, want %s", index, got, want)
		}
	}
}

func TestTemplateMistakes(t *testing.T) {
	for want, options := range map[string][]func(*sink){
		"start it with a fixed text": {logsTemplate, func(s *sink) { must(t, s.Index.UnmarshalText([]byte("%{topic}"))) }},
		"remove one":                 {logsTemplate, templateFile(t, "{}")},
		"needs index_template":       {func(s *sink) { s.IndexTemplateOverwrite = true }},
		`"index_template_name"`:      {logsTemplate, func(s *sink) { s.IndexTemplateName = "a*" }},
		"no such file":               {func(s *sink) { s.IndexTemplateFile = pipeline.Path(filepath.Join(t.TempDir(), "absent")) }},
		"no comments: line 2":        {templateFile(t, "{\n/* why */}")},
		"does not start with {":      {templateFile(t, "[]")},
		"unexpected end":             {templateFile(t, "")},
		"legacy template":            {templateFile(t, `{"mappings":{}}`)},
		"list of templates":          {templateFile(t, `{"index_templates":[]}`)},
		"must be an object":          {templateFile(t, `{"_meta":1}`)},
		"larger than 8 MiB":          {templateFile(t, strings.Repeat(" ", maxTemplateBytes+1))},
	} {
		s := configured(t, unusedURL, "logs")
		for _, option := range options {
			option(s)
		}
		if got := fmt.Sprint(s.Check(pipeline.Env{})); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s in it", got, want)
		}
	}
}

func TestATemplateSavedOnWindowsIsTheSame(t *testing.T) {
	plain := open(t, unusedURL, "logs", templateFile(t, `{"priority":7}`))
	windows := open(t, unusedURL, "logs", templateFile(t, "\uFEFF{\r\n\"priority\": 7\r\n}\r\n"))
	if fingerprint(plain.template) != fingerprint(windows.template) {
		t.Errorf("got %v, want %v", windows.template, plain.template)
	}
}

func TestDocumentsWaitWhileTheTemplateIsRefused(t *testing.T) {
	var allowed atomic.Bool
	var puts, stored atomic.Int64
	templates := func(w http.ResponseWriter, r *http.Request) {
		if !allowed.Load() {
			http.Error(w, `{"error":{"type":"security_exception","reason":"unauthorized"}}`, http.StatusForbidden)
			return
		}
		if r.Method == http.MethodPut {
			puts.Add(1)
		}
		fmt.Fprint(w, "{}")
	}
	server := serve(t, routing(map[string]http.HandlerFunc{
		"_index_template": templates,
		"_template":       templates,
		"_bulk": answering(t, func(change) string {
			stored.Add(1)
			return accepted
		}),
	}))
	s := open(t, server.URL, "logs", logsTemplate)
	err := s.Write(t.Context(), batchOf(event{"text"}))
	if !strings.Contains(fmt.Sprint(err), "manage_index_templates") || stored.Load() > 0 {
		t.Fatalf("stored %d documents, with the error %v", stored.Load(), err)
	}
	allowed.Store(true)
	wantDelivered(t, attempt(t, s, batchOf(event{"text"})))
	wantDelivered(t, attempt(t, s, batchOf(event{"text"})))
	if puts.Load() != 1 || stored.Load() != 2 {
		t.Errorf("installed %d times, and stored %d documents", puts.Load(), stored.Load())
	}
}
