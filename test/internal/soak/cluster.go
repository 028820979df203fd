package soak

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/olivere/elastic/v7"

	"github.com/sluice-stream/sluice/test/servers"
)

const (
	kafkaName  = "Kafka"
	searchName = "Elasticsearch"
	hdfsName   = "HDFS"
)

const index = "relayed"

type server interface {
	Start(ctx context.Context) error
	Stop() error
	Kill() error
	Close() error
}

// A cluster is the three servers.
type cluster struct {
	kafka  *servers.Kafka
	search *servers.Elasticsearch
	hdfs   *servers.HDFS
	byName map[string]server
	client *elastic.Client
}

func startCluster(ctx context.Context) (*cluster, error) {
	c := &cluster{byName: map[string]server{}}
	if err := c.start(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *cluster) start(ctx context.Context) (err error) {
	if c.kafka, err = servers.StartKafka(ctx, servers.KafkaConfig{Properties: map[string]string{"num.partitions": "3"}}); err != nil {
		return err
	}
	c.byName[kafkaName] = c.kafka
	if c.hdfs, err = servers.StartHDFS(ctx, servers.HDFSConfig{}); err != nil {
		return err
	}
	c.byName[hdfsName] = c.hdfs
	if c.search, err = servers.StartElasticsearch(ctx, servers.ElasticsearchConfig{}); err != nil {
		return err
	}
	c.byName[searchName] = c.search
	if c.client, err = elastic.NewSimpleClient(elastic.SetURL(c.search.URL)); err != nil {
		return err
	}
	// Indexing the fields would only take the machine from the agent.
	_, err = c.client.CreateIndex(index).Body(`{"settings": {"number_of_replicas": 0}, "mappings": {"dynamic": false}}`).Do(ctx)
	return err
}

func (c *cluster) Close() (err error) {
	for _, s := range c.byName {
		err = errors.Join(err, s.Close())
	}
	return err
}

// runOutages carries out the outages, whose times count from start.
func (c *cluster) runOutages(ctx context.Context, start time.Time, outages []outage, progress *log.Logger) error {
	for _, o := range outages {
		if err := sleep(ctx, o.at-time.Since(start)); err != nil {
			return err
		}
		s := c.byName[o.server]
		end := s.Stop
		verb := "stop"
		if o.crash {
			end = s.Kill
			verb = "kill"
		}
		progress.Printf("%s: %s", o.server, verb)
		if err := errors.Join(end(), sleep(ctx, o.pause)); err != nil {
			return err
		}
		if err := s.Start(ctx); err != nil {
			return fmt.Errorf("restart %s: %w", o.server, err)
		}
		progress.Printf("%s: back", o.server)
	}
	return nil
}
