package pgwire

import (
	"crypto/tls"
	"errors"
	"io"
	"net"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/deltasql/deltasql/internal/scram"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

func refusal(format string, args ...any) error {
	return sqlerr.New("28000", "INVALID_AUTHORIZATION", format, args...)
}

// encrypt answers a request for TLS. Nothing has been read ahead, so no byte that came in the clear
// can pass for an encrypted one.
func (c *conn) encrypt() error {
	if c.server.cfg.TLS == nil {
		_, err := c.socket.Write([]byte{'N'})
		return err
	}
	if _, err := c.socket.Write([]byte{'S'}); err != nil {
		return err
	}
	encrypted := tls.Server(c.socket, c.server.cfg.TLS)
	c.stream, c.out.socket = encrypted, encrypted
	return encrypted.Handshake()
}

func (c *conn) encrypted() bool { return c.stream != c.socket }

func onLoopback(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}

// logIn returns the id of the client's account, or "" for an administrator who needs none.
func (c *conn) logIn(user string) (string, error) {
	if c.server.cfg.Trusted {
		return "", nil
	}
	account, err := c.server.engine.Account(c.ctx, user)
	switch local := onLoopback(c.socket.RemoteAddr()); {
	case err != nil:
		return "", sqlerr.From(err)
	case account == nil && local:
		return "", nil
	case account == nil:
		return "", refusal("No password is set, so clients may only connect on loopback.")
	case !local && !c.encrypted() && !c.server.cfg.AllowPlaintext:
		return "", refusal("The connection must use TLS. Connect with sslmode=require or stricter.")
	}
	switch err = c.checkPassword(account.Verifier); {
	case errors.Is(err, scram.ErrMalformed):
		return "", protocolViolation("The client's answer to %s is malformed.", scram.Mechanism)
	case errors.Is(err, scram.ErrWrongPassword):
		return "", sqlerr.New("28P01", "INVALID_PASSWORD", "The password authentication failed for user %s.", types.Quote(user))
	}
	return account.ID, err
}

func (c *conn) checkPassword(verifier scram.Verifier) error {
	answer, err := c.ask(&pgproto3.AuthenticationSASL{AuthMechanisms: []string{scram.Mechanism}})
	if err != nil {
		return err
	}
	var first pgproto3.SASLInitialResponse
	if first.Decode(answer) != nil || first.AuthMechanism != scram.Mechanism {
		return scram.ErrMalformed
	}
	exchange, err := scram.Start(verifier, string(first.Data))
	if err != nil {
		return err
	}
	if answer, err = c.ask(&pgproto3.AuthenticationSASLContinue{Data: []byte(exchange.Challenge)}); err != nil {
		return err
	}
	final, err := exchange.Finish(string(answer))
	if err == nil {
		c.out.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(final)})
	}
	return err
}

// ask sends a step of the log-in, and returns the body of the client's answer.
func (c *conn) ask(question pgproto3.BackendMessage) ([]byte, error) {
	c.out.send(question)
	if err := c.out.flush(); err != nil {
		return nil, err
	}
	var kind [1]byte
	if _, err := io.ReadFull(c.stream, kind[:]); err != nil {
		return nil, err
	}
	switch kind[0] {
	case 'p':
		return readBody(c.stream, maxStartupSize)
	case 'X':
		return nil, io.EOF
	}
	return nil, protocolViolation("A message of type %q came before the log-in was over.", kind[0])
}

// takeSeat counts the client against MaxConnections until it leaves.
func (c *conn) takeSeat() error {
	select {
	case c.server.seats <- struct{}{}:
		c.seated = true
		return nil
	default:
		return sqlerr.New("53300", "TOO_MANY_CONNECTIONS", "The server already has its limit of %d connections.", cap(c.server.seats))
	}
}

func (c *conn) giveUpSeat() {
	if c.seated {
		<-c.server.seats
	}
}
