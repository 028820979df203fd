package bench

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/test/internal/bench/report"
	"github.com/sluice-stream/sluice/test/servers"
)

const partitions = 6

func (l *lab) kafka(ctx context.Context) ([]contender, error) {
	events := l.Events / 2
	flume, err := l.flume(ctx, nil)
	if err != nil {
		return nil, err
	}
	client, fromKafka, err := l.fillKafka(ctx, events)
	if err != nil {
		return nil, err
	}
	through := func(a agent) contender {
		return contender{a.name, func(ctx context.Context, dir string) (report.Figures, error) {
			r := fromKafka
			r.Sink = "kafka"
			r.To = r.From
			r.Name = filepath.Base(dir)
			out, err := client.createTopic(r.Name)
			if err != nil {
				return nil, err
			}
			return l.trial(ctx, dir, a, r, events, out)
		}}
	}
	sluice := through(l.sluice())
	_, err = l.runOnce(ctx, sluice) // to warm the broker up
	return []contender{sluice, through(flume)}, err
}

// fillKafka puts the log into a topic, and returns the start of a route that parses it.
func (l *lab) fillKafka(ctx context.Context, events int) (kafkaClient, route, error) {
	broker, err := servers.SharedKafka(ctx)
	if err != nil {
		return kafkaClient{}, route{}, err
	}
	l.closeAfterJob(broker)
	config := sarama.NewConfig()
	config.Producer.Return.Successes = true
	config.Producer.Idempotent = true
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Producer.Partitioner = sarama.NewRoundRobinPartitioner
	config.Producer.Flush.Frequency = 10 * time.Millisecond
	config.Net.MaxOpenRequests = 1
	config.Metadata.Retry.Max = 100
	config.Producer.Retry.Max = 100
	config.Consumer.MaxWaitTime = 100 * time.Millisecond // closing a consumer waits this long
	client, err := sarama.NewClient([]string{broker.Addr}, config)
	if err != nil {
		return kafkaClient{}, route{}, err
	}
	l.closeAfterJob(client)
	kafka := kafkaClient{broker, client}
	log, err := kafka.createTopic("bench-" + rand.Text())
	if err == nil {
		err = log.fill(ctx, l.raw, events)
	}
	return kafka, route{Source: "kafka", From: address(broker.Addr), Topic: log.name, Filter: rustFilter}, err
}
