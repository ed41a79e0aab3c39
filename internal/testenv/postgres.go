package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// PostgresPassword is that of every Postgres. Tests look for it where it must not be.
const PostgresPassword = "catalog-secret-7f3a"

// Postgres is a PostgreSQL server of the test's own, on a free loopback port.
type Postgres struct {
	// URL leads to its first database, which is empty.
	URL string

	t        testing.TB
	bin, dir string
	port     string
	server   *exec.Cmd
	exited   chan struct{}
	catalogs int
}

// StartPostgres makes a database cluster, and serves it until the test ends.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if path, err := exec.LookPath("initdb"); err == nil {
		// The other programs lie beside it, but not always beside a link to it.
		path, err = filepath.EvalSymlinks(path)
		Must(t, err)
		found = append(found, path)
	}
	if len(found) == 0 {
		missing(t, "PostgreSQL's server (Debian's package postgresql)")
	}
	// The server may run as another user, who cannot enter t.TempDir.
	dir, err := os.MkdirTemp("", "deltasql-postgres-")
	if err != nil {
		t.Fatal(err)
	}
	p := &Postgres{t: t, bin: filepath.Dir(found[len(found)-1]), dir: dir}
	t.Cleanup(func() {
		p.Stop()
		_ = os.RemoveAll(dir)
	})
	password := filepath.Join(dir, "password")
	Must(p.t, os.WriteFile(password, []byte(PostgresPassword), 0o644))
	initdb := p.command("initdb", "--no-sync", "--no-locale", "--encoding=UTF8", "--username=deltasql", "--auth=scram-sha-256", "--pwfile="+password)
	if out, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	p.port = FreePorts(t, 1)[0]
	p.URL = fmt.Sprintf("postgres://deltasql:%s@127.0.0.1:%s/postgres?sslmode=disable", PostgresPassword, p.port)
	p.Start()
	return p
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, program), append([]string{"-D", filepath.Join(p.dir, "data")}, args...)...)
	cmd.Dir = p.dir
	Must(p.t, withoutRoot(cmd, p.dir))
	return cmd
}

// Start follows Stop, and returns when the server takes connections on the same port.
func (p *Postgres) Start() {
	p.t.Helper()
	log, err := os.Create(filepath.Join(p.dir, "log"))
	Must(p.t, err)
	defer log.Close()
	// Only the end of the machine could tell that nothing is synced.
	server := p.command("postgres", "-p", p.port, "-h", "127.0.0.1", "-k", "", "-c", "fsync=off", "-c", "shared_buffers=16MB")
	server.Stderr = log
	Must(p.t, server.Start())
	exited := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(exited)
	}()
	p.server, p.exited = server, exited
	for deadline := time.Now().Add(2 * time.Minute); p.exec("SELECT") != nil; {
		select {
		case <-exited:
			deadline = time.Time{}
		case <-time.After(20 * time.Millisecond):
		}
		if time.Now().After(deadline) {
			text, _ := os.ReadFile(log.Name())
			p.t.Fatalf("PostgreSQL did not start:\n%s", text)
		}
	}
}

// Stop ends the server without a checkpoint, as a crash would.
func (p *Postgres) Stop() {
	if p.server != nil {
		quit(p.server.Process)
		<-p.exited
		p.server = nil
	}
}

func (p *Postgres) exec(sql string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgconn.Connect(ctx, p.URL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return conn.Exec(ctx, sql).Close()
}

// Exec runs statements in the first database.
func (p *Postgres) Exec(sql string) {
	p.t.Helper()
	Must(p.t, p.exec(sql))
}

// Dump returns statements from which Exec makes the first database's tables again.
func (p *Postgres) Dump() (sql string) {
	p.t.Helper()
	out, err := exec.Command(filepath.Join(p.bin, "pg_dump"), "--inserts", "--no-owner", p.URL).Output()
	Must(p.t, err)
	// Comments and psql's own commands go. So do the settings, which differ between versions.
	return regexp.MustCompile(`(?m)^(--|\\|SET |$).*\n`).ReplaceAllString(string(out), "")
}

// NewCatalog returns the URL of another empty place for a catalog: a schema in the first database.
func (p *Postgres) NewCatalog() string {
	p.t.Helper()
	p.catalogs++
	schema := "catalog_" + strconv.Itoa(p.catalogs)
	p.Exec("CREATE SCHEMA " + schema)
	return p.URL + "&search_path=" + schema
}
