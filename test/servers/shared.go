package servers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"testing"
)

// lenderVariable holds the URL at which a test asks [Share] for a server.
const lenderVariable = "SLUICE_SHARED_SERVERS"

var errShared = errors.New("other tests use this server; start one of your own to stop it")

// SharedKafka returns a plain broker that other tests may be using too, so topics and groups need names that no other
// package has. Close it when done. Outside [Share], each call starts a broker.
func SharedKafka(ctx context.Context) (*Kafka, error) {
	if os.Getenv(lenderVariable) == "" {
		return StartKafka(ctx, KafkaConfig{})
	}
	lib, err := fetchKafka(ctx)
	if err != nil {
		return nil, err
	}
	k := &Kafka{lib: lib}
	return k, k.borrow(ctx, "kafka", k)
}

// SharedElasticsearch is like [SharedKafka]. Its users must leave the settings of the cluster as they are.
func SharedElasticsearch(ctx context.Context) (*Elasticsearch, error) {
	if os.Getenv(lenderVariable) == "" {
		return StartElasticsearch(ctx, ElasticsearchConfig{})
	}
	e := &Elasticsearch{client: http.DefaultClient}
	return e, e.borrow(ctx, "elasticsearch", e)
}

// SharedHDFS is like [SharedKafka]. Each of its users keeps to directories of its own.
func SharedHDFS(ctx context.Context) (*HDFS, error) {
	if os.Getenv(lenderVariable) == "" {
		return StartHDFS(ctx, HDFSConfig{})
	}
	lib, err := fetchHadoop(ctx)
	if err != nil {
		return nil, err
	}
	h := &HDFS{lib: lib, env: asHDFSUser}
	return h, h.borrow(ctx, "hdfs", h)
}

// Use is [ForTest] for a shared server:
//
//	kafka := servers.Use(t, servers.SharedKafka)
func Use[S io.Closer](t testing.TB, shared func(context.Context) (S, error)) S {
	t.Helper()
	return ForTest(t, func(ctx context.Context, _ struct{}) (S, error) { return shared(ctx) }, struct{}{})
}

// borrow asks the lender for a server, and fills the exported fields of into.
func (s *server) borrow(ctx context.Context, name string, into any) error {
	s.borrowed = true
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, os.Getenv(lenderVariable)+"/"+name, nil)
	if err != nil {
		return err
	}
	request.Close = true // an idle connection would fail a test's check for leaked goroutines
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the shared %s: %s", name, body)
	}
	return json.Unmarshal(body, into)
}

// Share runs a command whose tests share one Kafka, one Elasticsearch and one HDFS. Each starts when a test first asks
// for it, and is closed when the command ends. The end of ctx sends the command SIGTERM.
func Share(ctx context.Context, name string, args ...string) error {
	ctx, cancel := context.WithCancel(ctx)
	l := &lender{}
	mux := http.NewServeMux()
	mux.Handle("GET /kafka", lend(ctx, l, StartKafka))
	mux.Handle("GET /elasticsearch", lend(ctx, l, StartElasticsearch))
	mux.Handle("GET /hdfs", lend(ctx, l, StartHDFS))
	listener := httptest.NewServer(mux)

	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = append(cmd.Environ(), lenderVariable+"="+listener.URL)
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	dieWithParent(cmd.SysProcAttr)
	runtime.LockOSThread() // to the kernel, the parent is this thread
	defer runtime.UnlockOSThread()
	err := cmd.Run()

	cancel()
	listener.Close() // it waits for any start that is under way
	for _, s := range l.started {
		err = errors.Join(err, s.Close())
	}
	return err
}

// A lender keeps the servers that [Share] has started.
type lender struct {
	mu      sync.Mutex
	started []io.Closer
}

// lend answers with the exported fields of one plain server, which the first request starts.
func lend[C any, S io.Closer](ctx context.Context, l *lender, start func(context.Context, C) (S, error)) http.HandlerFunc {
	describe := sync.OnceValues(func() ([]byte, error) {
		var plain C
		s, err := start(ctx, plain)
		if err != nil {
			return nil, err
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.started = append(l.started, s)
		return json.Marshal(s)
	})
	return func(w http.ResponseWriter, _ *http.Request) {
		description, err := describe()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_, _ = w.Write(description) // a test that has gone needs no answer
	}
}
