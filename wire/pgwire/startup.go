package pgwire

import (
	"context"
	"encoding/binary"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/wire/internal/codec"
)

// The codes that a first packet has in place of a protocol version.
const (
	cancelRequestCode = 80877102
	sslRequestCode    = 80877103
	gssRequestCode    = 80877104
)

const maxStartupSize = 10_000

// startUp logs the client in, which sets c.session.
func (c *conn) startUp() error {
	_ = c.socket.SetDeadline(time.Now().Add(c.server.cfg.StartupTimeout))
	keepWaiting := context.AfterFunc(c.server.draining, func() { _ = c.socket.SetDeadline(time.Now()) })
	opts, err := c.greet()
	if !keepWaiting() {
		return io.EOF
	}
	if err != nil {
		return err
	}
	_ = c.socket.SetDeadline(time.Time{})

	if err := c.takeSeat(); err != nil {
		return err
	}
	opts.Notice, opts.CopySource, opts.Client = c.sendNotice, c.copyIn, c.client()
	opts.CopyCodec = codec.Files{Zone: func() *time.Location { return c.session.Zone() }, MaxRowSize: c.server.cfg.MaxMessageSize}
	c.out.send(&pgproto3.AuthenticationOk{})
	if c.session, err = c.server.engine.Connect(c.ctx, opts); err != nil {
		return sqlerr.From(err)
	}
	c.sendSettings()
	c.out.send(&pgproto3.BackendKeyData{ProcessID: c.id, SecretKey: c.secret[:]})
	c.log(slog.LevelDebug, "a client connected", "user", opts.User, "tls", c.encrypted())
	return nil
}

// greet finds out who the client is.
func (c *conn) greet() (opts engine.ConnOptions, err error) {
	params, err := c.readStartup()
	if err == nil {
		opts, err = connOptions(params)
	}
	if err == nil {
		opts.Account, err = c.logIn(opts.User)
	}
	return opts, err
}

// readStartup settles encryption, and returns the parameters of the StartupMessage. After a
// CancelRequest it returns io.EOF.
func (c *conn) readStartup() (map[string]string, error) {
	for {
		body, err := readBody(c.stream, maxStartupSize)
		if err != nil {
			return nil, err
		}
		if len(body) < 4 {
			return nil, protocolViolation("The start-up packet is too short.")
		}
		switch code := binary.BigEndian.Uint32(body); {
		case c.encrypted() && (code == sslRequestCode || code == gssRequestCode):
			return nil, protocolViolation("The connection is already encrypted.")
		case code == sslRequestCode:
			if err := c.encrypt(); err != nil {
				return nil, err
			}
		case code == gssRequestCode:
			if _, err := c.socket.Write([]byte{'N'}); err != nil {
				return nil, err
			}
		case code == cancelRequestCode:
			var request pgproto3.CancelRequest
			if request.Decode(body) == nil {
				c.server.cancel(request.ProcessID, request.SecretKey)
			}
			return nil, io.EOF
		case code>>16 != 3:
			return nil, sqlerr.Unsupported("Version %d.%d of the protocol", code>>16, code&0xffff)
		default:
			return c.negotiate(code, body)
		}
	}
}

// negotiate tells a client that asks for a later minor version, or for extensions, to do without.
func (c *conn) negotiate(version uint32, body []byte) (map[string]string, error) {
	binary.BigEndian.PutUint32(body, pgproto3.ProtocolVersion30)
	var msg pgproto3.StartupMessage
	if msg.Decode(body) != nil {
		return nil, protocolViolation("The start-up packet is malformed.")
	}
	var extensions []string
	for _, name := range slices.Sorted(maps.Keys(msg.Parameters)) {
		if strings.HasPrefix(name, "_pq_.") {
			extensions = append(extensions, name)
			delete(msg.Parameters, name)
		}
	}
	if version != pgproto3.ProtocolVersion30 || extensions != nil {
		// Despite the field's name, libpq expects the major version in it too.
		c.out.send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: pgproto3.ProtocolVersion30, UnrecognizedOptions: extensions})
	}
	return msg.Parameters, nil
}

// connOptions sorts the start-up parameters. One that is given by itself wins over the same in options.
func connOptions(params map[string]string) (engine.ConnOptions, error) {
	settings := map[string]string{}
	for name, value := range params {
		settings[strings.ToLower(name)] = value
	}
	take := func(name string) string {
		defer delete(settings, name)
		return settings[name]
	}
	opts := engine.ConnOptions{User: take("user"), Database: take("database")}
	if opts.User == "" {
		return opts, sqlerr.New("28000", "INVALID_AUTHORIZATION", "The start-up packet names no user.")
	}
	if !slices.Contains([]string{"", "false", "off", "no", "0"}, strings.ToLower(take("replication"))) {
		return opts, sqlerr.Unsupported("Replication")
	}
	var err error
	if opts.Settings, err = parseOptions(take("options")); err == nil {
		maps.Copy(opts.Settings, settings)
	}
	return opts, err
}

// parseOptions reads settings in the forms -c name=value, -cname=value and --name=value.
func parseOptions(options string) (map[string]string, error) {
	settings := map[string]string{}
	for words := splitOptions(options); len(words) > 0; words = words[1:] {
		word := words[0]
		if word == "-c" && len(words) > 1 {
			word, words = "-c"+words[1], words[1:]
		}
		name, value, ok := strings.Cut(word, "=")
		if !ok || !strings.HasPrefix(name, "-c") && !strings.HasPrefix(name, "--") {
			return nil, sqlerr.New(sqlerr.SyntaxError, "INVALID_STARTUP_OPTION",
				"The connection's options hold %q, where only -c name=value is understood.", word)
		}
		settings[strings.ReplaceAll(strings.ToLower(name[2:]), "-", "_")] = value
	}
	return settings, nil
}

// splitOptions splits at spaces, except those that follow a backslash.
func splitOptions(options string) []string {
	var words []string
	var word []byte
	for i := 0; i <= len(options); i++ {
		if i == len(options) || strings.IndexByte(" \t\r\n", options[i]) >= 0 {
			if len(word) > 0 {
				words, word = append(words, string(word)), nil
			}
			continue
		}
		if options[i] == '\\' && i+1 < len(options) {
			i++
		}
		word = append(word, options[i])
	}
	return words
}
