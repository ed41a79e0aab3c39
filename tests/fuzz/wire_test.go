package fuzz

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/deltasql/deltasql/internal/fuzzcheck"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/wire/pgwire"
)

// The points of a conversation at which the fuzzer takes over. Where its input is one message's
// body, or is cut at separators, the lengths are filled in, so that they do not stop every change.
const (
	firstBytes = iota
	startupBody
	scramFirst
	scramFinal
	// settings are the options with which a client logs in.
	settings
	rawMessages
	separatedMessages
	stages
)

const separator = "\xfe\xfe"

// FuzzWire sends any bytes at any stage. All that comes back must be well formed, and no internal error.
func FuzzWire(f *testing.F) {
	s := start(f)
	wire := pgwire.NewServer(s.Engine, pgwire.Config{Logger: s.logger, AllowPlaintext: true})
	f.Cleanup(func() { wire.Shutdown(f.Context()) })
	addWireSeeds(f)
	f.Fuzz(func(t *testing.T, stage uint8, data []byte) {
		defer fuzzcheck.Allocation(t, len(data), 2*memoryLimit)()
		client, socket := net.Pipe()
		defer client.Close()
		wire.Adopt(socket)
		if data = reach(t, client, stage%stages, data); data != nil {
			converse(t, client, data, stage%stages == firstBytes)
		}
		s.panics.check(t)
	})
}

var startup = &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": user}}

// reach behaves well up to a stage, and returns what to send there.
func reach(t *testing.T, client net.Conn, stage uint8, data []byte) []byte {
	frontend := pgproto3.NewFrontend(client, client)
	ask := func(question pgproto3.FrontendMessage) pgproto3.BackendMessage {
		frontend.Send(question)
		testenv.Must(t, frontend.Flush())
		answer, err := frontend.Receive()
		testenv.Must(t, err)
		return answer
	}
	switch stage {
	case firstBytes:
		return data
	case startupBody:
		return append(framed(0, data)[1:], framed('p', nil)...)
	case scramFirst:
		ask(startup)
		return append(framed('p', data), framed('p', nil)...)
	case scramFinal:
		ask(startup)
		challenge := ask(&pgproto3.SASLInitialResponse{AuthMechanism: "SCRAM-SHA-256", Data: []byte("n,,n=,r=x")})
		nonce, _, _ := bytes.Cut(challenge.(*pgproto3.AuthenticationSASLContinue).Data, []byte(","))
		return framed('p', bytes.Replace(data, []byte("r="), nonce, 1))
	case settings:
		if err := logIn(t, client, string(data)); err != nil && strings.Contains(err.Error(), "SQLSTATE "+string(sqlerr.InternalError)) {
			t.Fatal(err)
		}
		return nil
	}
	testenv.Must(t, logIn(t, client, ""))
	// Nothing that follows is committed by itself. A message of no known type ends the connection
	// once all before it is answered, whereas Terminate would cancel what still runs.
	out := framed('Q', []byte("BEGIN\x00"))
	if stage == rawMessages {
		return append(append(out, data...), framed(0xff, nil)...)
	}
	for message := range bytes.SplitSeq(data, []byte(separator)) {
		if len(message) > 0 {
			out = append(out, framed(message[0], message[1:])...)
		}
	}
	return append(out, framed(0xff, nil)...)
}

func logIn(t *testing.T, client net.Conn, options string) error {
	cfg, err := pgconn.ParseConfig("host=127.0.0.1 sslmode=disable dbname=deltasql user=" + user + " password=" + password)
	testenv.Must(t, err)
	cfg.RuntimeParams["options"] = options
	cfg.DialFunc = func(context.Context, string, string) (net.Conn, error) { return client, nil }
	conn, err := pgconn.ConnectConfig(t.Context(), cfg)
	if err == nil {
		_, err = conn.Hijack()
	}
	return err
}

func framed(kind byte, body []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(4+len(body))), body...)
}

// endsWhole reports whether data leaves the server waiting for no more of a message.
func endsWhole(data []byte) bool {
	for len(data) >= 5 && int(binary.BigEndian.Uint32(data[1:])) < len(data) {
		data = data[1+binary.BigEndian.Uint32(data[1:]):]
	}
	return len(data) == 0
}

func converse(t *testing.T, client net.Conn, data []byte, unframed bool) {
	_ = client.SetDeadline(time.Now().Add(patience))
	go func() {
		if _, _ = client.Write(data); unframed || data[0] != 0 && !endsWhole(data) {
			_ = client.Close()
		}
	}()
	answers, _ := io.ReadAll(io.LimitReader(client, 1<<20))
	if unframed {
		return // a request for encryption is answered with a bare byte
	}
	for frontend := pgproto3.NewFrontend(bytes.NewReader(answers), nil); ; {
		answer, err := frontend.Receive()
		if err == io.ErrUnexpectedEOF { //nolint:errorlint // Receive does not wrap it
			return
		}
		testenv.Must(t, err)
		if fault, ok := answer.(*pgproto3.ErrorResponse); ok && fault.Code == string(sqlerr.InternalError) {
			fail(t, "%q\n%s", data, fault.Message)
		}
	}
}

func addWireSeeds(f *testing.F) {
	encode := func(message pgproto3.FrontendMessage) []byte {
		data, err := message.Encode(nil)
		testenv.Must(f, err)
		return data
	}
	f.Add(uint8(firstBytes), bytes.Join([][]byte{encode(&pgproto3.GSSEncRequest{}), encode(&pgproto3.SSLRequest{}), encode(startup)}, nil))
	f.Add(uint8(firstBytes), encode(&pgproto3.CancelRequest{ProcessID: 1, SecretKey: []byte("abcd")}))
	f.Add(uint8(startupBody), []byte("\x00\x03\x00\x02user\x00ann\x00_pq_.x\x001\x00replication\x00no\x00options\x00-c a=b\\ c --d=e\x00\x00"))
	f.Add(uint8(scramFirst), encode(&pgproto3.SASLInitialResponse{AuthMechanism: "SCRAM-SHA-256", Data: []byte("y,,n=,r=x")})[5:])
	f.Add(uint8(scramFinal), []byte("c=biws,r=,p="+strings.Repeat("A", 43)+"="))
	f.Add(uint8(settings), []byte("-c TimeZone=UTC+3 --search-path=a,\"b\" -cDateStyle=ISO,MDY -c statement_timeout=1.5s -c client_encoding=utf8"))

	type messages = []pgproto3.FrontendMessage
	copyIn := func(text, data string) messages {
		return messages{&pgproto3.Query{String: text}, &pgproto3.CopyData{Data: []byte(data[:3])}, &pgproto3.CopyData{Data: []byte(data[3:])}, &pgproto3.CopyDone{}}
	}
	extended := func(text string, oids []uint32, format int16, values ...string) messages {
		bind := &pgproto3.Bind{DestinationPortal: "p", PreparedStatement: "s", ParameterFormatCodes: []int16{format}, ResultFormatCodes: []int16{format}}
		for _, value := range values {
			bind.Parameters = append(bind.Parameters, []byte(value))
		}
		return messages{
			&pgproto3.Parse{Name: "s", Query: text, ParameterOIDs: oids}, &pgproto3.Describe{ObjectType: 'S', Name: "s"}, bind,
			&pgproto3.Describe{ObjectType: 'P', Name: "p"}, &pgproto3.Execute{Portal: "p", MaxRows: 1}, &pgproto3.Flush{}, &pgproto3.Execute{Portal: "p"},
			&pgproto3.Close{ObjectType: 'P', Name: "p"}, &pgproto3.Close{ObjectType: 'S', Name: "s"}, &pgproto3.Sync{},
		}
	}
	for _, conversation := range []messages{
		{&pgproto3.Query{String: "SELECT * FROM t; COPY t TO STDOUT (FORMAT csv, HEADER)"}},
		{&pgproto3.FunctionCall{Function: 1, ArgFormatCodes: []uint16{1}, Arguments: [][]byte{{1}}}, &pgproto3.Sync{}},
		{&pgproto3.Query{String: "COPY u FROM STDIN"}, &pgproto3.CopyFail{Message: "no"}},
		{&pgproto3.Query{String: "DECLARE c BINARY CURSOR FOR TABLE t"}, &pgproto3.Describe{ObjectType: 'P', Name: "c"}, &pgproto3.Execute{Portal: "c"}},
		copyIn("COPY t (i, a, r, v) FROM STDIN", "1\t{1,NULL}\t{\"x\":1}\t[\\x31]\n\\.\n"),
		copyIn("COPY u FROM STDIN (FORMAT csv, HEADER MATCH, FORCE_NULL (s))", "i,s,p\n1,\"a\"\"\n\",\n"),
		copyIn("COPY u (i) FROM STDIN (FORMAT binary)", "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x04abcd\xff\xff"),
		extended("SELECT *, day + $2 FROM t WHERE i <> ALL($1) OR d = $3", []uint32{0, 1186}, 0, "{2,3}", "1 mon", "1.5"),
		extended("SELECT *, $1, $2, $3 FROM t", []uint32{23, 1700, 3802}, 1, "abcd", "\x00\x01\x00\x00\x00\x00\x00\x01\x00\x07", "\x01{}"),
		extended("INSERT INTO t (s, m, ts) VALUES ($1, $2, $3)", nil, 0, "é", `{"k":1}`, "2024-01-01 00:00+01"),
		extended("SELECT $1 LIMIT $2", []uint32{1007, 20}, 0, "{1}", "1"),
	} {
		var raw, separated []byte
		for _, message := range conversation {
			data := encode(message)
			raw, separated = append(raw, data...), append(append(append(separated, data[0]), data[5:]...), separator...)
		}
		f.Add(uint8(rawMessages), raw)
		f.Add(uint8(separatedMessages), separated)
	}
}
