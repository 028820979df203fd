package servers

import (
	"context"
	"errors"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
)

func TestBorrowersShareOneServerAndCannotStopIt(t *testing.T) {
	l := &lender{}
	listener := httptest.NewServer(lend(t.Context(), l, func(context.Context, ElasticsearchConfig) (*Elasticsearch, error) {
		return &Elasticsearch{URL: "the address"}, nil
	}))
	defer listener.Close()
	t.Setenv(lenderVariable, listener.URL)

	for range 2 {
		search := Use(t, SharedElasticsearch)
		if search.URL != "the address" {
			t.Errorf("the URL is %q", search.URL)
		}
		if err := search.Stop(); !errors.Is(err, errShared) {
			t.Errorf("Stop gives %v", err)
		}
	}
	if len(l.started) != 1 {
		t.Errorf("%d servers were started", len(l.started))
	}
}

func TestABorrowerLearnsWhyAServerDidNotStart(t *testing.T) {
	listener := httptest.NewServer(lend(t.Context(), &lender{}, func(context.Context, ElasticsearchConfig) (*Elasticsearch, error) {
		return nil, errors.New("no JDK")
	}))
	defer listener.Close()
	t.Setenv(lenderVariable, listener.URL)

	if _, err := SharedElasticsearch(t.Context()); err == nil || !strings.Contains(err.Error(), "no JDK") {
		t.Errorf("got %v", err)
	}
}

func TestShareTellsItsCommandWhereToAskAndReturnsItsFailure(t *testing.T) {
	t.Setenv(lenderVariable, "")
	err := Share(t.Context(), "sh", "-c", `test -n "$`+lenderVariable+`" && exit 7`)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 7 {
		t.Errorf("got %v", err)
	}
}
