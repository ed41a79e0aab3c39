package streams

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/deltasql/deltasql/internal/testenv"
)

// broker listens on the loopback address, and has the topic orders with two partitions.
type broker struct {
	t        *testing.T
	address  string
	producer *kgo.Client
}

func startBroker(t *testing.T, server []kfake.Opt, client ...kgo.Opt) *broker {
	t.Helper()
	cluster, err := kfake.NewCluster(append(server, kfake.NumBrokers(1), kfake.SeedTopics(2, "orders"))...)
	testenv.Must(t, err)
	t.Cleanup(cluster.Close)
	address := cluster.ListenAddrs()[0]
	producer, err := kgo.NewClient(append(client, kgo.SeedBrokers(address), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))...)
	testenv.Must(t, err)
	t.Cleanup(producer.Close)
	return &broker{t, address, producer}
}

// send gives each record the time of as many seconds as its value has bytes.
func (b *broker) send(partition int32, values ...string) {
	b.t.Helper()
	for _, value := range values {
		record := &kgo.Record{Topic: "orders", Partition: partition, Value: []byte(value), Timestamp: time.Unix(int64(len(value)), 0),
			Headers: []kgo.RecordHeader{{Key: "from", Value: []byte("test")}}}
		testenv.Must(b.t, b.producer.ProduceSync(b.t.Context(), record).FirstErr())
	}
}

func (b *broker) read(options string) string {
	return "read_kafka(bootstrapServers => '" + b.address + "', " + options + ")"
}

func TestKafkaWithoutStream(t *testing.T) {
	c, b := start(t), startBroker(t, nil)
	b.send(0, "a", "bb", "ccc")
	b.send(1, "dd")
	c.Want("SELECT key IS NULL, string(value), topic, partition, offset, unix_seconds(timestamp), timestampType, string(headers[0].value) FROM "+
		b.read(`assign => '{"orders":[1]}', includeHeaders => true`), "t dd orders 1 0 2 0 test")
	for options, want := range map[string]string{
		`subscribe => 'orders'`:       "a; bb; ccc; dd",
		`subscribePattern => 'ord.*'`: "a; bb; ccc; dd",
		`subscribePattern => 'ord'`:   "",
		`subscribe => 'orders', startingOffsets => '{"orders":{"0":1,"1":-2}}', endingOffsets => '{"orders":{"0":2,"1":-1}}'`: "bb; dd",
		`subscribe => 'orders', startingTimestamp => 2000, endingTimestamp => 3000`:                                           "bb; dd",
	} {
		c.Want("SELECT string(value) FROM "+b.read(options)+" ORDER BY 1", want)
	}
	c.Want("WITH k AS (SELECT * FROM "+b.read("subscribe => 'orders'")+") SELECT count(*) FROM k a, k b", "16")
	for options, cause := range map[string]string{
		`subscribe => 'absent'`:                                          "KAFKA_TOPIC_UNAVAILABLE",
		`subscribe => 'orders', subscribePattern => 'x'`:                 "just one of",
		`subscribe => 'orders', startingOffsets => 'latest'`:             "cannot start at the latest",
		`subscribe => 'orders', startingOffsets => '{"orders":{"0":0}}'`: "lacks partition 1",
		`subscribe => 'orders', startingTimestamp => 3000`:               "KAFKA_NO_OFFSET_FOR_TIMESTAMP",
		`subscribe => 'orders', colour => 'red'`:                         "UNKNOWN_OPTION",
	} {
		c.Fails("SELECT * FROM "+b.read(options), cause)
	}
}

func TestKafkaStream(t *testing.T) {
	c, b := start(t), startBroker(t, nil)
	b.send(0, "a", "b", "c")
	const create = " AS SELECT string(value) AS v FROM STREAM "
	c.Run("CREATE STREAMING TABLE whole"+create+b.read("subscribe => 'orders', startingOffsets => 'earliest', maxOffsetsPerTrigger => 2"),
		"CREATE STREAMING TABLE later"+create+b.read("subscribe => 'orders', failOnDataLoss => false"))
	b.send(1, "d")
	c.Run("REFRESH STREAMING TABLE whole", "REFRESH STREAMING TABLE whole", "REFRESH STREAMING TABLE later")
	c.Want("SELECT v FROM whole ORDER BY v", "a; b; c; d")
	c.Want("SELECT count(*) FROM (DESCRIBE HISTORY whole)", "3")

	b.send(0, "lost", "e")
	expire := kmsg.NewPtrDeleteRecordsRequest()
	expire.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: "orders", Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: 0, Offset: 4}}}}
	_, err := expire.RequestWith(t.Context(), b.producer)
	testenv.Must(t, err)
	c.Fails("REFRESH STREAMING TABLE whole", "KAFKA_DATA_LOSS")
	c.Run("REFRESH STREAMING TABLE later")
	c.Want("SELECT v FROM later ORDER BY v", "d; e")
}

func TestKafkaTransactions(t *testing.T) {
	c, b := start(t), startBroker(t, nil, kgo.TransactionalID("test"))
	for i, outcome := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort} {
		testenv.Must(t, b.producer.BeginTransaction())
		b.send(0, []string{"kept", "undone"}[i])
		testenv.Must(t, b.producer.EndTransaction(t.Context(), outcome))
	}
	c.Want("SELECT string(value) FROM "+b.read("subscribe => 'orders'"), "kept; undone")
	c.Want("SELECT string(value) FROM "+b.read("subscribe => 'orders', `kafka.isolation.level` => 'read_committed'"), "kept")
}

func TestKafkaOverTLS(t *testing.T) {
	// It is here only for its certificate, which is for the loopback address.
	holder := httptest.NewTLSServer(nil)
	defer holder.Close()
	roots := x509.NewCertPool()
	roots.AddCert(holder.Certificate())
	c, b := start(t), startBroker(t, []kfake.Opt{kfake.TLS(&tls.Config{Certificates: holder.TLS.Certificates})}, kgo.DialTLSConfig(&tls.Config{RootCAs: roots}))
	b.send(0, "a")
	const options = "subscribe => 'orders', `kafka.security.protocol` => 'SSL'"
	trusted := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: holder.Certificate().Raw})
	c.Want("SELECT string(value) FROM "+b.read(options+", `kafka.ssl.truststore.certificates` => '"+string(trusted)+"'"), "a")
	c.Fails("SELECT * FROM "+b.read(options), "certificate")
}

func TestKafkaLoginStaysSecret(t *testing.T) {
	const secret = "hunter2"
	c := start(t)
	b := startBroker(t, []kfake.Opt{kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", "ann", secret)}, kgo.SASL(scram.Auth{User: "ann", Pass: secret}.AsSha256Mechanism()))
	b.send(0, "a")
	query := func(password string) string {
		return "SELECT string(value) AS v FROM STREAM " + b.read("subscribe => 'orders', startingOffsets => 'earliest', `kafka.security.protocol` => 'SASL_PLAINTEXT', "+
			"`kafka.sasl.mechanism` => 'SCRAM-SHA-256', `kafka.sasl.jaas.config` => 'org.apache.kafka.common.security.scram.ScramLoginModule required username=\"ann\" password=\""+password+"\";'")
	}
	c.Run("CREATE STREAMING TABLE t AS "+query(secret), "CREATE VIEW v AS "+query(secret),
		"CREATE PIPELINE p TARGET default AS $$ CREATE STREAMING TABLE refused AS "+query(secret+"x")+" $$")
	c.Want("SELECT * FROM t", "a")
	shown := []string{
		c.Fails("CREATE STREAMING TABLE wrong AS "+query(secret+"x"), "KAFKA_READ_FAILED"), c.Fails("REFRESH PIPELINE p", "KAFKA_READ_FAILED"),
		c.Fails("CREATE VIEW broken AS "+strings.Replace(query(secret), "config` =>", "config` => ,", 1), "Syntax error"),
		c.Run("SELECT query FROM pg_stat_activity WHERE EXISTS (SELECT '" + strings.ReplaceAll(query(secret), "'", "") + "')"),
	}
	for _, sql := range []string{
		"SHOW CREATE TABLE t", "SHOW CREATE TABLE v", "DESCRIBE EXTENDED t", "DESCRIBE EXTENDED v", "DESCRIBE HISTORY t", "DESCRIBE DETAIL t", "SHOW TBLPROPERTIES t",
		"SELECT * FROM information_schema.views", "SELECT * FROM pg_views", "SELECT pg_get_viewdef('v'::regclass)", "SHOW TABLE EXTENDED LIKE '*'",
		"SELECT * FROM pg_matviews", "SHOW PIPELINES", "DESCRIBE PIPELINE p", "SELECT * FROM event_log('p')", "SELECT * FROM event_log(TABLE(t))",
		"EXPLAIN " + strings.Replace(query(secret), "STREAM ", "", 1),
	} {
		shown = append(shown, sql[:12]+": "+c.Run(sql))
	}
	for _, text := range shown {
		if strings.Contains(text, secret) {
			t.Errorf("the password is in %s", text)
		}
	}
}
