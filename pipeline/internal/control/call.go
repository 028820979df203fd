package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
)

// Call calls the agent that runs in a data directory. A failed call may still have a reply.
func Call[Reply any](ctx context.Context, dataDir, name string, request any) (Reply, error) {
	return Stream(ctx, dataDir, name, request, func(Reply) error { return nil })
}

// Stream is like [Call], and shows visit each reply before the last, until it returns an error.
func Stream[Reply any](ctx context.Context, dataDir, name string, request any, visit func(Reply) error) (Reply, error) {
	var answer envelope[Reply]
	transport := &http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, dataDir) },
	}
	body, err := json.Marshal(request)
	if err != nil {
		return answer.Reply, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://agent/"+name, bytes.NewReader(body))
	if err != nil {
		return answer.Reply, err
	}
	response, err := transport.RoundTrip(post)
	if err != nil {
		return answer.Reply, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return answer.Reply, fmt.Errorf("the running agent is a release that cannot %s", strings.ReplaceAll(name, "_", " "))
	}
	decoder := json.NewDecoder(response.Body)
	for {
		answer = envelope[Reply]{}
		err = decoder.Decode(&answer)
		switch {
		case err == nil && answer.Error != "":
			err = errors.New(answer.Error)
		case err == nil && answer.More:
			err = visit(answer.Reply)
		}
		if err != nil || !answer.More {
			return answer.Reply, err
		}
	}
}

func dial(ctx context.Context, dataDir string) (conn net.Conn, err error) {
	err = withSocketPath(dataDir, func(path string) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", path)
		return err
	})
	switch {
	case errors.Is(err, os.ErrPermission):
		return nil, fmt.Errorf("only the agent's user may do this: %w", err)
	case err != nil:
		return nil, ErrNotRunning
	}
	return conn, nil
}
