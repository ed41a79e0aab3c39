package pgwire

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/deltasql/deltasql/sqlerr"
)

const (
	// readAhead is how many messages may wait. It is enough for all those of one statement, so that
	// the end of the stream is seen at once while that statement runs.
	readAhead = 16
	// hangUpCheck is how often the system is asked for the end of a stream that lies behind more.
	hangUpCheck = 250 * time.Millisecond
)

// inbox reads a client's messages in the background.
type inbox struct {
	messages chan pgproto3.FrontendMessage
	// err says why messages was closed.
	err    error
	peeked pgproto3.FrontendMessage
	socket net.Conn

	// One large message at a time is in memory, from when it is read until the one after it is asked for.
	memory      share
	largeTurn   chan struct{}
	handedLarge bool
}

// largeMessage is the size above which a message counts against the memory limit.
const largeMessage = 1 << 20

// large marks a message that holds largeTurn.
type large struct{ pgproto3.FrontendMessage }

// refused stands for a message that was skipped, because there was no memory for it.
type refused struct {
	pgproto3.FrontendMessage
	why    error
	simple bool
}

// newInbox reads r, which comes from socket, until ctx ends or the client leaves, upon which it calls left.
func newInbox(ctx context.Context, socket net.Conn, r io.Reader, maxSize int, memory share, left func()) *inbox {
	in := &inbox{messages: make(chan pgproto3.FrontendMessage, readAhead), socket: socket, memory: memory, largeTurn: make(chan struct{}, 1)}
	go func() {
		defer memory.Release()
		defer close(in.messages)
		in.err = in.fill(ctx, r, maxSize)
		// After a malformed message the client is still there, and is owed its earlier answers.
		if !sqlerr.HasClass(in.err, "PROTOCOL_VIOLATION") {
			left()
		}
	}()
	return in
}

func (in *inbox) fill(ctx context.Context, r io.Reader, maxSize int) (err error) {
	defer sqlerr.Recover(&err)
	for {
		msg, err := in.readMessage(ctx, r, maxSize)
		if err != nil {
			return err
		}
		if !put(ctx, in.socket, in.messages, msg) {
			return io.EOF
		}
	}
}

// put waits for room in a queue. It gives up, and returns false, once ctx ends or the client hangs up.
func put[T any](ctx context.Context, socket net.Conn, queue chan<- T, element T) bool {
	select {
	case queue <- element:
		return ctx.Err() == nil
	default:
	}
	for {
		select {
		case queue <- element:
			return true
		case <-ctx.Done():
			return false
		case <-time.After(hangUpCheck):
			if hungUp(socket) {
				return false
			}
		}
	}
}

// next returns a message that owns its memory.
func (in *inbox) next(ctx context.Context) (pgproto3.FrontendMessage, error) {
	if in.handedLarge {
		in.handedLarge = false
		in.memory.Release()
		<-in.largeTurn
	}
	msg, err := in.peek(ctx)
	in.peeked = nil
	if marked, ok := msg.(large); ok {
		msg, in.handedLarge = marked.FrontendMessage, true
	}
	return msg, err
}

// peek waits for the message that next will return.
func (in *inbox) peek(ctx context.Context) (pgproto3.FrontendMessage, error) {
	if in.peeked == nil {
		select {
		case in.peeked = <-in.messages:
			if in.peeked == nil {
				return nil, in.err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return in.peeked, nil
}

// readMessage returns io.EOF for Terminate.
func (in *inbox) readMessage(ctx context.Context, r io.Reader, maxSize int) (pgproto3.FrontendMessage, error) {
	var kind [1]byte
	if _, err := io.ReadFull(r, kind[:]); err != nil {
		return nil, err
	}
	var msg pgproto3.FrontendMessage
	switch kind[0] {
	case 'Q':
		msg = &pgproto3.Query{}
	case 'P':
		msg = &pgproto3.Parse{}
	case 'B':
		msg = &pgproto3.Bind{}
	case 'D':
		msg = &pgproto3.Describe{}
	case 'E':
		msg = &pgproto3.Execute{}
	case 'C':
		msg = &pgproto3.Close{}
	case 'S':
		msg = &pgproto3.Sync{}
	case 'H':
		msg = &pgproto3.Flush{}
	case 'F':
		msg = &pgproto3.FunctionCall{}
	case 'd':
		msg = &pgproto3.CopyData{}
	case 'c':
		msg = &pgproto3.CopyDone{}
	case 'f':
		msg = &pgproto3.CopyFail{}
	case 'X':
		_, _ = readBody(r, 0)
		return nil, io.EOF
	default:
		return nil, protocolViolation("There is no message of type %q.", kind[0])
	}
	size, err := readLength(r, maxSize)
	if err != nil {
		return nil, err
	}
	if size <= largeMessage {
		return msg, readInto(msg, kind[0], r, size, nil)
	}
	if !put(ctx, in.socket, in.largeTurn, struct{}{}) {
		return nil, io.EOF
	}
	rest := &io.LimitedReader{R: r, N: int64(size)}
	// Decoding makes a copy.
	err = readInto(msg, kind[0], rest, size, func(bytes int) error { return in.memory.Grow(2 * bytes) })
	if sqlerr.HasClass(err, "UNABLE_TO_ACQUIRE_MEMORY") {
		in.memory.Release()
		msg = &refused{msg, err, kind[0] == 'Q'}
		_, err = io.CopyN(io.Discard, r, rest.N)
	}
	return large{msg}, err
}

func readInto(msg pgproto3.FrontendMessage, kind byte, r io.Reader, size int, reserve func(bytes int) error) error {
	body, err := readBytes(r, size, reserve)
	if err == nil && msg.Decode(body) != nil {
		return protocolViolation("A message of type %q is malformed.", kind)
	}
	return err
}

// readBody reads a length and that many bytes.
func readBody(r io.Reader, maxSize int) ([]byte, error) {
	size, err := readLength(r, maxSize)
	if err != nil {
		return nil, err
	}
	return readBytes(r, size, nil)
}

func readLength(r io.Reader, maxSize int) (int, error) {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return 0, err
	}
	size := int64(binary.BigEndian.Uint32(header[:])) - int64(len(header))
	if size < 0 || size > int64(maxSize) {
		return 0, protocolViolation("A message claims %d bytes, and the limit is %d.", size, maxSize)
	}
	return int(size), nil
}

// readBytes grows its buffer as the bytes come, so that a false length costs no memory. reserve may be nil.
func readBytes(r io.Reader, size int, reserve func(bytes int) error) ([]byte, error) {
	var body []byte
	for len(body) < size {
		step := min(size-len(body), max(len(body), 64<<10))
		if reserve != nil {
			if err := reserve(step); err != nil {
				return nil, err
			}
		}
		body = slices.Grow(body, step)[:len(body)+step]
		if _, err := io.ReadFull(r, body[len(body)-step:]); err != nil {
			return nil, err
		}
	}
	return body, nil
}
