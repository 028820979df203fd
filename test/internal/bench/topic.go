package bench

import (
	"context"
	"errors"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice-stream/sluice/test/internal/bench/corpus"
	"github.com/sluice-stream/sluice/test/servers"
)

// A topic is a run's input or output.
type topic struct {
	client sarama.Client
	name   string
}

// A kafkaClient is a broker and a connection to it.
type kafkaClient struct {
	broker *servers.Kafka
	client sarama.Client
}

// createTopic returns once every partition answers.
func (k kafkaClient) createTopic(name string) (t topic, err error) {
	t = topic{k.client, name}
	if err := k.broker.CreateTopic(name, partitions); err != nil {
		return t, err
	}
	for range 600 {
		if _, err = t.ends(); err == nil {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return t, err
}

func (t topic) fill(ctx context.Context, text *corpus.Text, lines int) error {
	producer, err := sarama.NewSyncProducerFromClient(t.client)
	if err != nil {
		return err
	}
	for n := 0; n < lines && err == nil; {
		var records []*sarama.ProducerMessage
		for ; n < lines && len(records) < 20_000; n++ {
			records = append(records, &sarama.ProducerMessage{Topic: t.name, Value: sarama.ByteEncoder(text.Line(n))})
		}
		err = errors.Join(producer.SendMessages(records), ctx.Err())
	}
	return errors.Join(err, producer.Close())
}

func (t topic) ends() (ends [partitions]int64, err error) {
	for p := 0; p < partitions && err == nil; p++ {
		ends[p], err = t.client.GetOffset(t.name, int32(p), sarama.OffsetNewest)
	}
	return ends, err
}

func (t topic) progress(want corpus.Digest) (float64, error) {
	ends, err := t.ends()
	var records int64
	for _, end := range ends {
		records += end
	}
	return float64(records) / float64(want.Lines), err
}

func (t topic) digest(ctx context.Context) (got corpus.Digest, err error) {
	ends, err := t.ends()
	for p := 0; p < partitions && err == nil; p++ {
		err = t.read(ctx, int32(p), ends[p], &got)
	}
	return got, err
}

func (t topic) read(ctx context.Context, partition int32, end int64, into *corpus.Digest) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	consumer, err := sarama.NewConsumerFromClient(t.client)
	if err != nil {
		return err
	}
	defer consumer.Close()
	records, err := consumer.ConsumePartition(t.name, partition, 0)
	if err != nil {
		return err
	}
	defer records.Close()
	for range end {
		select {
		case record := <-records.Messages():
			into.Add(record.Value)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
