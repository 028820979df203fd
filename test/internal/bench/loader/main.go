// Command loader does the least that fills an Elasticsearch index: it posts a file's lines as documents, four bulk
// requests at a time.
//
//	loader [-ids] URL FILE
package main

import (
	"bufio"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"

	"golang.org/x/sync/errgroup"
)

const (
	parallel  = 4
	batchSize = 5000
)

func main() {
	ids := flag.Bool("ids", false, "give each document an id, so that a second delivery would add nothing")
	flag.Parse()
	if flag.NArg() != 2 {
		log.Fatal("usage: loader [-ids] URL FILE")
	}
	if err := load(flag.Arg(0), flag.Arg(1), *ids); err != nil {
		log.Fatal(err)
	}
}

func load(index, path string, ids bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var requests errgroup.Group
	requests.SetLimit(parallel)
	lines := bufio.NewScanner(file)
	for n := 0; ; {
		var body []byte
		for end := n + batchSize; n < end && lines.Scan(); n++ {
			if ids {
				body = fmt.Appendf(body, `{"create":{"_id":"%020d"}}`+"\n", n) // rising ids are the cheapest to look up
			} else {
				body = append(body, `{"create":{}}`+"\n"...)
			}
			body = append(append(body, lines.Bytes()...), '\n')
		}
		if body == nil {
			return errors.Join(lines.Err(), requests.Wait())
		}
		requests.Go(func() error { return post(index, body) })
	}
}

func post(index string, body []byte) error {
	resp, err := http.Post(index+"/_bulk?filter_path=errors", "application/x-ndjson", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err == nil && string(answer) != `{"errors":false}` {
		return fmt.Errorf("the server answers %s: %.300s", resp.Status, answer)
	}
	return err
}
