package docs

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/storage/object/inmemory"
	"github.com/deltasql/deltasql/tests/sqllogic"
)

// reader pastes examples into a server of its own, on which /tmp is a new directory, every bucket
// is in memory, and every Kafka broker is one inside the test.
type reader struct {
	t      *testing.T
	conn   *pgconn.PgConn
	tmp    string
	broker string
}

func newReader(t *testing.T) *reader {
	server, err := sqllogic.StartServer(engine.Config{
		DataDir: t.TempDir(), Remote: inmemory.New(), MemoryLimit: 1 << 30,
		Logger: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	must(t, err)
	tmp := filepath.ToSlash(t.TempDir()) + "/"
	t.Cleanup(func() { must(t, server.Close()) })
	conn, err := pgconn.Connect(t.Context(), server.DSN)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return &reader{t: t, conn: conn, tmp: tmp}
}

// paste sends the statements one at a time, as psql does, and returns what the last one printed.
// That alone may fail, and only if the page shows its output.
func (r *reader) paste(where, text string, shown bool) (output string) {
	for rest := r.confine(where, text); !parser.IsBlank(rest, ast.DialectDefault); {
		var statement string
		var err error
		statement, rest = parser.Split(rest, ast.DialectDefault)
		output, err = r.run(statement)
		var refusal *pgconn.PgError
		if errors.As(err, &refusal) && shown && parser.IsBlank(rest, ast.DialectDefault) {
			output += "ERROR: " + refusal.Message
		} else if err != nil {
			r.t.Fatalf("%s: %s\n%v", where, strings.TrimSpace(statement), err)
		}
	}
	return strings.ReplaceAll(output, r.tmp, "/tmp/")
}

var copyOut = regexp.MustCompile(`(?is)\bCOPY\b.*\bTO STDOUT\b`)

func (r *reader) run(statement string) (string, error) {
	// A stream that is followed never ends by itself.
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	if copyOut.MatchString(statement) {
		var out strings.Builder
		_, err := r.conn.CopyTo(ctx, &out, statement)
		return out.String(), err
	}
	output, results := "", r.conn.Exec(ctx, statement)
	for results.NextResult() {
		output = spell(results.ResultReader())
	}
	if err := results.Close(); err != nil {
		return "", err
	}
	return output, nil
}

var (
	absolutePath = regexp.MustCompile("['`]/\\w+/")
	brokers      = regexp.MustCompile(`(?i)bootstrapServers *=> *'[^']*'`)
)

// confine points an example's paths and brokers at the test's own.
func (r *reader) confine(where, text string) string {
	text = absolutePath.ReplaceAllStringFunc(text, func(start string) string {
		if start[1:] != "/tmp/" {
			r.t.Fatalf("%s: an example's absolute paths must lie under /tmp/, not %s", where, start[1:])
		}
		return start[:1] + r.tmp
	})
	return brokers.ReplaceAllStringFunc(text, func(string) string {
		if r.broker == "" {
			r.broker = startBroker(r.t)
		}
		return "bootstrapServers => '" + r.broker + "'"
	})
}

// startBroker returns the address of a broker whose topic orders has one record.
func startBroker(t *testing.T) string {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"))
	must(t, err)
	t.Cleanup(cluster.Close)
	address := cluster.ListenAddrs()[0]
	producer, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.ProducerLinger(0))
	must(t, err)
	defer producer.Close()
	must(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Value: []byte(`{"id": 1, "amount": 19.9}`)}).FirstErr())
	return address
}
