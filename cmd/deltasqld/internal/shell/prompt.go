package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/cmd/deltasqld/internal/editor"
	"github.com/deltasql/deltasql/sql/parser"
)

var errQuit = errors.New("quit")

// Prompt runs what a person types.
type Prompt struct {
	*Runner
	// Config replaces a connection that is lost.
	Config *pgconn.Config
	Editor *editor.Editor
	// Messages takes all that is not a result.
	Messages    io.Writer
	KeepHistory bool

	history    history
	untimed    bool
	interrupts chan os.Signal
	// cancelable is Conn, for the goroutine that watches interrupts. It is nil while one is being opened.
	cancelable atomic.Pointer[pgconn.PgConn]
	// names are the last answers to the queries of completion.
	names map[string][]string
}

// Run returns when the user leaves, or at SIGTERM or SIGHUP.
func (p *Prompt) Run(ctx context.Context, greeting string) error {
	ctx, release := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	p.interrupts, p.names = make(chan os.Signal, 1), map[string][]string{}
	p.cancelable.Store(p.Conn)
	signal.Notify(p.interrupts, os.Interrupt)
	defer signal.Stop(p.interrupts)
	defer func() { _ = p.Conn.Close(ctx) }()

	p.say(`%s. End a statement with ; and leave with \q. For help, type \?`, greeting)
	if p.KeepHistory {
		p.warnOfHistory(p.history.open())
	}
	for ctx.Err() == nil {
		switch text, err := p.Editor.Read(ctx, p.question(ctx)); {
		case errors.Is(err, editor.ErrInterrupted) || ctx.Err() != nil:
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case err != nil || p.enter(ctx, text):
			if p.inTransaction() && !p.Conn.IsClosed() {
				p.say("The open transaction is rolled back.")
			}
			return nil
		}
	}
	return ErrInterrupted
}

// enter runs what was typed, and reports whether it asks to leave.
func (p *Prompt) enter(ctx context.Context, text string) (leave bool) {
	p.warnOfHistory(p.history.add(text))
	err := p.interruptibly(ctx, func(ctx context.Context) error {
		err := p.submit(ctx, text)
		if p.stopped.Load() {
			p.Editor.DropTypedAhead()
		}
		return err
	})
	if leave = errors.Is(err, errQuit); err != nil && !leave && ctx.Err() == nil {
		p.report(err)
	}
	return leave
}

func (p *Prompt) say(format string, args ...any) {
	_, _ = fmt.Fprintf(p.Messages, format+"\n", args...)
}

func (p *Prompt) warnOfHistory(err error) {
	if err != nil {
		p.say("The history is not kept: %v", err)
	}
}

func (p *Prompt) report(err error) {
	if errors.As(err, new(*StatementError)) {
		p.say("%v", err)
	} else {
		p.say("ERROR: %v", err)
	}
	if p.Conn.IsClosed() {
		p.say("The connection is lost, with its settings and temporary views. The next statement opens another.")
		if p.inTransaction() {
			p.say("First end the transaction with ROLLBACK. If COMMIT was sent, it may have taken effect.")
		}
	}
}

// inTransaction stays true if the connection is lost inside one.
func (p *Prompt) inTransaction() bool { return p.Conn.TxStatus() != idle }

// question marks an open transaction with * and a failed one with !, as psql does.
func (p *Prompt) question(ctx context.Context) editor.Prompt {
	first := "deltasql=> "
	if p.inTransaction() {
		if first = "deltasql=*> "; p.Conn.TxStatus() == failed || p.Conn.IsClosed() {
			first = "deltasql=!> "
		}
	}
	return editor.Prompt{
		First: first, Next: fmt.Sprintf("%*s", len(first), "-> "), History: p.history.entries, Finished: p.finished,
		Complete: func(text string, cursor int) (int, []string) { return p.complete(ctx, text, cursor) },
	}
}

// skipBlankLines drops the space and the lines of comments that text starts with.
func (p *Prompt) skipBlankLines(text string) string {
	for {
		line, rest, _ := strings.Cut(text, "\n")
		if text == "" || !parser.IsBlank(line, p.dialect()) {
			return strings.TrimLeft(text, " \t")
		}
		text = rest
	}
}

// cutCommand returns the line that text starts with, if that is for the prompt and not for the server.
func (p *Prompt) cutCommand(text string) (command, rest string, ok bool) {
	command, rest, _ = strings.Cut(p.skipBlankLines(text), "\n")
	command = strings.TrimRight(command, "; \t")
	if alias, ok := plainCommands[strings.ToLower(command)]; ok {
		command = alias
	}
	return command, rest, strings.HasPrefix(command, `\`)
}

// finished reports whether every statement of text has its semicolon.
func (p *Prompt) finished(text string) bool {
	if p.abandons(text) {
		return true
	}
	// Only a statement that has not ended swallows the word that is put after it.
	const sentinel = "\nx"
	for text += sentinel; len(text) > len(sentinel); {
		own := text[:len(text)-len(sentinel)]
		if parser.IsBlank(own, p.dialect()) {
			return true
		}
		if _, rest, ok := p.cutCommand(text); ok {
			text = rest
		} else if !strings.Contains(own, ";") {
			return false
		} else if _, text = parser.Split(text, p.dialect()); text == "" {
			return false
		}
	}
	return true
}

// abandons reports whether text ends in \q on a later line, outside quotes.
func (p *Prompt) abandons(text string) bool {
	before, ok := strings.CutSuffix(text, "\n\\q")
	for before += "\n;x"; ok && before != "" && before != "x"; {
		_, before = parser.Split(before, p.dialect())
	}
	return ok && before == "x"
}

// submit runs the statements and commands of text, up to the first error.
func (p *Prompt) submit(ctx context.Context, text string) error {
	s := Script{Text: text, typed: true}
	err := s.checkText()
	for start := 0; err == nil && !parser.IsBlank(text[start:], p.dialect()); {
		statement, _ := parser.Split(text[start:], p.dialect())
		if command, rest, ok := p.cutCommand(text[start:]); ok {
			start, err = len(text)-len(rest), p.obey(ctx, command)
		} else if p.abandons(statement) {
			return errQuit
		} else {
			err = p.timed(ctx, func() (err error) {
				start, err = p.runStatement(ctx, s, start)
				return err
			})
		}
		if err != nil && !errors.Is(err, errQuit) && !p.Conn.IsClosed() && start > 0 && !parser.IsBlank(text[start:], p.dialect()) {
			err = fmt.Errorf("%w\nWhat follows it was not run.", err)
		}
	}
	return err
}

// timed runs work that needs the connection, and says how long it took.
func (p *Prompt) timed(ctx context.Context, work func() error) error {
	if err := p.reconnect(ctx); err != nil {
		return err
	}
	began := time.Now()
	if err := work(); err != nil {
		return err
	}
	switch took := time.Since(began); {
	case p.untimed:
	case took < time.Second:
		p.say("Time: %.1f ms", took.Seconds()*1000)
	default:
		p.say("Time: %v", took.Round(10*time.Millisecond))
	}
	return p.returnDialect(ctx)
}
