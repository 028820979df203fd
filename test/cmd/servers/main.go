// Command servers runs Kafka and Elasticsearch where the examples expect them,
// until it is interrupted. Their data is then deleted.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/sluice-stream/sluice/test/servers"
)

func main() {
	if len(os.Args) > 1 {
		fmt.Fprintln(os.Stderr, "Usage: go run ./test/cmd/servers\n\nRuns Kafka on 127.0.0.1:9092 and Elasticsearch on 127.0.0.1:9200 until Ctrl-C.")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if err := serve(ctx); err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(ctx context.Context) (err error) {
	fmt.Fprintln(os.Stderr, "Starting. The first run fetches the servers with Maven, which takes a minute or two.")

	kafka, err := servers.StartKafka(ctx, servers.KafkaConfig{Port: 9092})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, kafka.Close()) }()
	fmt.Println("Kafka         ", kafka.Addr)

	search, err := servers.StartElasticsearch(ctx, servers.ElasticsearchConfig{Port: 9200})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, search.Close()) }()
	fmt.Println("Elasticsearch ", search.URL)

	fmt.Fprintln(os.Stderr, "Ready. Ctrl-C stops both and deletes their data.")
	<-ctx.Done()
	return nil
}
