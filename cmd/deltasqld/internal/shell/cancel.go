package shell

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// cancelPatience is how long a server gets to act on Ctrl-C, before another one drops the connection.
	cancelPatience = 5 * time.Second
	// cancelRepeat is the pause between requests. One that comes just before its statement is lost.
	cancelRepeat = 250 * time.Millisecond
)

// interruptibly runs work, and has the server cancel it at Ctrl-C.
func (p *Prompt) interruptibly(ctx context.Context, work func(context.Context) error) error {
	select {
	case <-p.interrupts: // it was meant for something that has ended
	default:
	}
	ctx, drop := context.WithCancel(ctx)
	defer drop()
	defer p.stopped.Store(false)
	done, watched := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(watched)
		p.watch(ctx, done, drop)
	}()
	// A request that is still on its way would cancel the next statement.
	defer func() { close(done); <-watched }()
	return work(ctx)
}

func (p *Prompt) watch(ctx context.Context, done <-chan struct{}, drop func()) {
	var first time.Time
	var again <-chan time.Time
	for {
		select {
		case <-done:
			return
		case <-again:
		case <-p.interrupts:
			if !p.stopped.Swap(true) {
				first = time.Now()
				p.say("")
			} else if time.Since(first) > cancelPatience {
				drop()
			}
		}
		if conn := p.cancelable.Load(); conn != nil {
			limited, release := context.WithTimeout(ctx, time.Second)
			_ = conn.CancelRequest(limited) // it is sent again
			release()
		} else {
			drop()
		}
		again = time.After(cancelRepeat)
	}
}

// reconnect replaces a connection that was lost.
func (p *Prompt) reconnect(ctx context.Context) error {
	if !p.Conn.IsClosed() {
		return nil
	}
	p.cancelable.Store(nil)
	conn, err := pgconn.ConnectConfig(ctx, p.Config)
	if err != nil {
		return err
	}
	// The rest of a lost transaction must not commit by itself, so it finds a failed one.
	if p.inTransaction() {
		if err := conn.Exec(ctx, "BEGIN; SELECT raise_error('The transaction was lost with its connection.')").Close(); conn.TxStatus() != failed {
			return errors.Join(err, conn.Close(ctx))
		}
	}
	p.Conn, p.borrowed = conn, false
	p.cancelable.Store(conn)
	return nil
}

// interrupt acts as Ctrl-C does.
func (p *Prompt) interrupt() {
	select {
	case p.interrupts <- os.Interrupt:
	default:
	}
}
