package main

import (
	"github.com/deltasql/deltasql/sql/spark"
	"github.com/deltasql/deltasql/sql/spark/connect"
)

// sparkCluster returns nil without --spark. Nothing connects before a statement is sent.
func (o *options) sparkCluster() (cluster spark.Cluster, disconnect func(), err error) {
	if o.spark == "" {
		return nil, func() {}, nil
	}
	client, err := connect.New(o.spark)
	if err != nil {
		return nil, nil, o.invalid("spark", err)
	}
	return client, func() { _ = client.Close() }, nil
}
