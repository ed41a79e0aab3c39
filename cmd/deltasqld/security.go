package main

import (
	"crypto/tls"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deltasql/deltasql/cmd/deltasqld/internal/memory"
	"github.com/deltasql/deltasql/cmd/deltasqld/internal/textfile"
	"github.com/deltasql/deltasql/wire/pgwire"
)

// passwordVariable has no flag, since other users of a machine can read a command line.
const passwordVariable = "DELTASQL_ADMIN_PASSWORD"

// maxMessageSize is PostgreSQL's own limit.
const maxMessageSize = 1 << 30

// security holds the flags that say who may connect, and how.
type security struct {
	passwordFile, certFile, keyFile string
	allowPlaintext                  bool
	maxConnections                  int
	maxMessageSize                  memory.Size
	loginTimeout                    time.Duration
}

func (s *security) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&s.passwordFile, "admin-password-file", "", "`file` with the first password of the user "+localUser+"; "+passwordVariable+" may hold it instead")
	flags.StringVar(&s.certFile, "tls-cert", "", "PEM `file` with the server's certificate, and then any intermediate ones")
	flags.StringVar(&s.keyFile, "tls-key", "", "PEM `file` with the certificate's private key")
	flags.BoolVar(&s.allowPlaintext, "allow-plaintext", false, "let clients beyond loopback connect without TLS")
	flags.IntVar(&s.maxConnections, "max-connections", pgwire.DefaultMaxConnections, "`number` of clients that may be logged in at once")
	flags.Var(&s.maxMessageSize, "max-message-size", "largest message that a client may send; if unset, 256MiB")
	flags.DurationVar(&s.loginTimeout, "login-timeout", time.Minute, "`time` that a client may take to log in")
}

func (s *security) rules() []rule {
	return []rule{
		{"max-connections", s.maxConnections < 1, "write at least 1"},
		{"max-message-size", s.maxMessageSize > maxMessageSize, "write at most 1GiB"},
		{"login-timeout", s.loginTimeout <= 0, "the time must be above zero"},
		{"tls-cert", s.certFile != "" && s.keyFile == "", "--tls-cert and --tls-key go together"},
		{"tls-key", s.certFile == "" && s.keyFile != "", "--tls-cert and --tls-key go together"},
	}
}

func (s *security) config() (pgwire.Config, error) {
	cfg := pgwire.Config{
		AllowPlaintext: s.allowPlaintext, MaxConnections: s.maxConnections, MaxMessageSize: int(s.maxMessageSize), StartupTimeout: s.loginTimeout,
	}
	if s.certFile == "" {
		return cfg, nil
	}
	certificate, err := tls.LoadX509KeyPair(s.certFile, s.keyFile)
	if err != nil {
		return cfg, fmt.Errorf("cannot use the certificate %s with the key %s: %w", s.certFile, s.keyFile, err)
	}
	cfg.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	return cfg, nil
}

// firstPassword returns "" if none is given.
func (s *security) firstPassword() (string, error) {
	password := os.Getenv(passwordVariable)
	if s.passwordFile == "" {
		return password, nil
	}
	if password != "" {
		return "", fmt.Errorf("give the password in --admin-password-file or in %s, not in both", passwordVariable)
	}
	content, err := textfile.Read(s.passwordFile)
	if err != nil {
		return "", fmt.Errorf("cannot read the administrator's password: %w", err)
	}
	if password = strings.TrimRight(content, "\r\n"); password == "" || strings.ContainsAny(password, "\r\n") {
		return "", fmt.Errorf("the file %s must hold a password, on one line", s.passwordFile)
	}
	return password, nil
}
