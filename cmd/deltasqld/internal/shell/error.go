package shell

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/cmd/deltasqld/internal/render"
	"github.com/deltasql/deltasql/sql/parser"
)

// StatementError is the server's refusal of the statement that starts at a byte of a script.
type StatementError struct {
	script  Script
	start   int
	refusal *pgconn.PgError
}

// offset finds the byte at which the error points, or else the statement's first word.
func (e *StatementError) offset() int {
	text := e.script.Text[e.start:]
	if e.refusal.Position > 0 {
		chars := 0
		for at := range text {
			if chars++; chars == int(e.refusal.Position) {
				return e.start + at
			}
		}
		return len(strings.TrimRight(e.script.Text, " \t\r\n"))
	}
	for {
		text = strings.TrimLeft(text, " \t\r\n;")
		if !strings.HasPrefix(text, "--") {
			return len(e.script.Text) - len(text)
		}
		_, text, _ = strings.Cut(text, "\n")
	}
}

func (e *StatementError) Error() string {
	offset := e.offset()
	before, after := e.script.Text[:offset], e.script.Text[offset:]
	line := strings.Count(before, "\n") + 1
	left := []rune(before[strings.LastIndexByte(before, '\n')+1:])
	after, _, _ = strings.Cut(after, "\n")
	right := []rune(strings.TrimRight(after, "\r"))

	var b strings.Builder
	if !e.script.typed {
		fmt.Fprintf(&b, "%s:%d:%d: ", e.script.name(), line, len(left)+1)
	}
	fmt.Fprintf(&b, "%s: %s (SQLSTATE %s)", e.refusal.Severity, e.refusal.Message, e.refusal.Code)
	const shown = 70 // characters on each side
	if len(left) > shown {
		left = append([]rune("..."), left[len(left)-shown:]...)
	}
	if len(right) > shown {
		right = append(right[:shown], []rune("...")...)
	}
	// Standard error often goes to a log, so the line is left out if it may hold a password.
	from := min(e.start, strings.LastIndexByte(before, '\n')+1)
	inView := e.script.typed && e.refusal.Position == 0 && e.start == 0
	if near := before[from:] + after; parser.Redact(near) == near && !inView {
		prefix := fmt.Sprintf("LINE %d: %s", line, render.Printable(string(left)))
		fmt.Fprintf(&b, "\n%s%s", prefix, render.Printable(string(right)))
		if e.refusal.Position > 0 {
			fmt.Fprintf(&b, "\n%s^", strings.Repeat(" ", render.Width(prefix)))
		}
	}
	if e.refusal.Detail != "" {
		b.WriteString("\nDETAIL: " + e.refusal.Detail)
	}
	if e.refusal.Hint != "" {
		b.WriteString("\nHINT: " + e.refusal.Hint)
	}
	return b.String()
}
