// Command servers runs Kafka and Elasticsearch where the examples expect them,
// until it is interrupted. Their data is then deleted.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/sluice-stream/sluice/test/servers"
)

func main() {
	kafkaPort := flag.Int("kafka", 9092, "Kafka's `port` on 127.0.0.1; 0 picks a free one")
	searchPort := flag.Int("elasticsearch", 9200, "Elasticsearch's `port` on 127.0.0.1; 0 picks a free one")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if err := serve(ctx, *kafkaPort, *searchPort); err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(ctx context.Context, kafkaPort, searchPort int) (err error) {
	fmt.Fprintln(os.Stderr, "Starting. The first run fetches the servers with Maven, which takes a minute or two.")

	kafka, err := servers.StartKafka(ctx, servers.KafkaConfig{Port: kafkaPort})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, kafka.Close()) }()
	fmt.Println("Kafka         ", kafka.Addr)

	search, err := servers.StartElasticsearch(ctx, servers.ElasticsearchConfig{Port: searchPort})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, search.Close()) }()
	fmt.Println("Elasticsearch ", search.URL)

	fmt.Fprintln(os.Stderr, "Ready. Ctrl-C stops both and deletes their data.")
	<-ctx.Done()
	return nil
}
