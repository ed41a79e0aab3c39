package security

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log/slog"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/deltasql/deltasql/internal/scram"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/wire/pgwire"
)

func TestFirstPasswordClosesTheServer(t *testing.T) {
	s := startOpen(t, pgwire.Config{})
	anyone := s.connect("anyone")
	anyone.Run("CREATE USER ann", "CREATE VIEW v AS SELECT 1", "BEGIN; ALTER USER ann PASSWORD 'ann-secret'; ROLLBACK")
	s.connect("ann").Want("SHOW is_superuser", "on")

	anyone.Run("ALTER USER ann PASSWORD 'ann-secret'", "CREATE ROLE staff PASSWORD 'staff-secret'", "CREATE USER bob")
	ann := s.connect("ann")
	ann.Want("SHOW is_superuser", "off")
	ann.fails(denied, "SELECT * FROM v")
	_, wrong := s.dial("ann", "guess", "")
	for _, user := range []string{"ann", "anyone", "staff", "bob"} {
		_, err := s.dial(user, "staff-secret", "")
		if testenv.StateOf(err) != "28P01" || err.Error() != strings.ReplaceAll(wrong.Error(), "ann", user) {
			t.Errorf("%s got %v, and a wrong password %v", user, err, wrong)
		}
	}
	anyone.Run("DROP USER ann, staff")
	ann.fails("28000", "SELECT 1")
	if _, err := s.dial("anyone", "", ""); testenv.StateOf(err) != "28P01" {
		t.Errorf("with no password left, a log-in gave %v", err)
	}
}

func TestPasswords(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	testenv.Must(t, err)
	t.Cleanup(func() { _ = log.Close() })
	s := start(t, pgwire.Config{Logger: slog.New(slog.NewTextHandler(log, nil))})
	ann := s.user("ann")
	made, err := scram.New("hunter2 by the client")
	testenv.Must(t, err)
	for password, given := range map[string]string{"hunter2 é": "hunter2 é", "hunter2 by the client": made.String()} {
		ann.Run("ALTER USER CURRENT_USER WITH ENCRYPTED PASSWORD '" + given + "'")
		_, err := s.dial("ANN", password, "")
		testenv.Must(t, err)
	}
	if _, err := s.dial("ann", "ann-secret", ""); err == nil {
		t.Error("the old password still works")
	}
	ann.fails(denied, "ALTER USER admin PASSWORD 'hunter2'", "ALTER USER ann SUPERUSER", "ALTER USER nobody PASSWORD NULL")
	for _, sql := range []string{
		"CREATE USER bob 'hunter2'", "CREATE USER bob PASSWORD hunter2", "CREATE USER bob PASSWORD 'x' \"hunter2\"",
		"CREATE USER bob PASSWORD 'hunter2", "EXECUTE IMMEDIATE 'ALTER USER ann PASSWORD hunter2'",
	} {
		if message := s.admin.fails("42601", sql); strings.Contains(message, "hunter2") {
			t.Errorf("%s shows the password: %s", sql, message)
		}
	}
	for _, option := range []string{"PASSWORD", "IDENTIFIED BY"} {
		ann.Run("ALTER USER ann " + option + " 'hunter2'")
		s.admin.Want("SELECT query LIKE 'ALTER USER%', query LIKE '%hunter%' FROM pg_stat_activity WHERE usename = 'ann' AND query <> ''", "t f")
	}
	ann.fails(denied, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'admin'")
	for _, file := range []string{log.Name(), s.root + "/data/catalog.db"} {
		content, err := os.ReadFile(file)
		testenv.Must(t, err)
		if bytes.Contains(content, []byte("hunter2")) || bytes.Contains(content, []byte("-secret")) {
			t.Errorf("%s holds a password", file)
		}
	}
}

// certificate returns a server's configuration, and the file that a client is to trust.
func certificate(t *testing.T) (*tls.Config, string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testenv.Must(t, err)
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "deltasql test"
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	testenv.Must(t, err)
	file := filepath.Join(t.TempDir(), "root.pem")
	testenv.Must(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}, file
}

func TestTLS(t *testing.T) {
	cfg, root := certificate(t)
	_, other := certificate(t)
	s := start(t, pgwire.Config{TLS: cfg})
	conn, err := s.dial("admin", "admin-secret", "sslmode=verify-full&sslrootcert="+url.QueryEscape(root))
	testenv.Must(t, err)
	s.client(conn).Want("SELECT current_user", "admin")
	if _, err := s.dial("admin", "admin-secret", "sslmode=verify-full&sslrootcert="+url.QueryEscape(other)); err == nil {
		t.Error("another certificate was trusted")
	}
}

// A pipe has no loopback address, so it stands for a client on another machine.
func TestClientsBeyondLoopback(t *testing.T) {
	cfg, _ := certificate(t)
	for _, test := range []struct {
		server      *server
		mode, state string
	}{
		{startOpen(t, pgwire.Config{AllowPlaintext: true}), "disable", "28000"},
		{start(t, pgwire.Config{TLS: cfg}), "disable", "28000"},
		{start(t, pgwire.Config{TLS: cfg}), "require", ""},
		{start(t, pgwire.Config{AllowPlaintext: true}), "disable", ""},
	} {
		client, err := pgconn.ParseConfig("postgresql://admin:admin-secret@" + test.server.address + "/deltasql?sslmode=" + test.mode)
		testenv.Must(t, err)
		client.DialFunc = func(context.Context, string, string) (net.Conn, error) {
			ours, theirs := net.Pipe()
			test.server.wire.Adopt(theirs)
			return ours, nil
		}
		conn, err := pgconn.ConnectConfig(t.Context(), client)
		if err == nil {
			_ = conn.Close(t.Context())
		}
		if testenv.StateOf(err) != test.state || test.state == "" && err != nil {
			t.Errorf("sslmode=%s gave %v, want SQLSTATE %q", test.mode, err, test.state)
		}
	}
}

func TestPsql(t *testing.T) {
	psql := testenv.Program(t, "psql")
	cfg, root := certificate(t)
	s := start(t, pgwire.Config{TLS: cfg})
	// libpq normalizes the ligature and the no-break space.
	const password = "\ufb01ne\u00a0é"
	s.admin.Run("CREATE USER ann PASSWORD '" + password + "'")
	for given, want := range map[string]string{password: "ann\n", "wrong": "password authentication failed"} {
		cmd := exec.CommandContext(t.Context(), psql, "-XAtw", "-c", "SELECT current_user",
			"postgresql://ann@"+s.address+"/deltasql?gssencmode=disable&sslmode=verify-full&sslrootcert="+url.QueryEscape(root))
		cmd.Env = append(os.Environ(), "PGPASSWORD="+given)
		if out, _ := cmd.CombinedOutput(); !strings.HasSuffix(string(out), want) && (given == password || !strings.Contains(string(out), want)) {
			t.Errorf("psql printed %q, want %q", out, want)
		}
	}
}

// challenged returns a client that has been asked for its password.
func (s *server) challenged() (net.Conn, *pgproto3.Frontend) {
	socket, err := net.Dial("tcp", s.address)
	testenv.Must(s.t, err)
	s.t.Cleanup(func() { _ = socket.Close() })
	testenv.Must(s.t, socket.SetDeadline(time.Now().Add(30*time.Second)))
	frontend := pgproto3.NewFrontend(socket, socket)
	frontend.Send(&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": "admin"}})
	testenv.Must(s.t, frontend.Flush())
	_, err = frontend.Receive()
	testenv.Must(s.t, err)
	return socket, frontend
}

func TestBadAnswersToTheChallenge(t *testing.T) {
	s := start(t, pgwire.Config{})
	for name, answer := range map[string]pgproto3.FrontendMessage{
		"a query":           &pgproto3.Query{String: "SELECT 1"},
		"a plain password":  &pgproto3.PasswordMessage{Password: "admin-secret"},
		"another mechanism": &pgproto3.SASLInitialResponse{AuthMechanism: "PLAIN", Data: []byte("n,,n=,r=x")},
		"no nonce":          &pgproto3.SASLInitialResponse{AuthMechanism: scram.Mechanism, Data: []byte("n,,n=")},
		"a large message":   &pgproto3.SASLInitialResponse{AuthMechanism: scram.Mechanism, Data: []byte("n,,n=,r=" + strings.Repeat("x", 11_000))},
	} {
		_, frontend := s.challenged()
		frontend.Send(answer)
		testenv.Must(t, frontend.Flush())
		// A reset may overtake the error, since the server leaves the message unread.
		msg, err := frontend.Receive()
		if refusal, ok := msg.(*pgproto3.ErrorResponse); err == nil && (!ok || refusal.Code != "08P01") {
			t.Errorf("%s was answered with %#v", name, msg)
		}
	}
	s.admin.Want("SELECT 1", "1")
}

func TestLogInMustEndInTime(t *testing.T) {
	s := start(t, pgwire.Config{StartupTimeout: 2 * time.Second})
	socket, _ := s.challenged()
	_, err := io.ReadAll(socket)
	testenv.Must(t, err)
	s.admin.Want("SELECT 1", "1")
}

func TestLimits(t *testing.T) {
	s := startOpen(t, pgwire.Config{MaxConnections: 2, MaxMessageSize: 1000})
	first, second := s.connect("first"), s.connect("second")
	if _, err := s.dial("third", "", ""); testenv.StateOf(err) != "53300" {
		t.Errorf("a third connection gave %v", err)
	}
	if _, err := second.Try("SELECT '" + strings.Repeat("x", 1000) + "'"); err == nil {
		t.Error("a large message was taken")
	}
	first.Want("SELECT 1", "1")
	for _, err := s.dial("third", "", ""); err != nil; _, err = s.dial("third", "", "") {
		if testenv.StateOf(err) != "53300" {
			t.Fatal(err)
		}
	}
}
