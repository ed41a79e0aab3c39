package render

import (
	"io"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Printable turns tabs into spaces and escapes the other control characters, so that data cannot
// give orders to a terminal.
func Printable(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '\t':
			b.WriteString("    ")
		case unicode.IsControl(r):
			b.WriteString(escape(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Width is how many of a terminal's cells printable text takes.
func Width(text string) int {
	cells := 0
	for _, r := range text {
		if r < utf8.RuneSelf {
			cells++
			continue
		}
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		default:
			cells++
		}
	}
	return cells
}

func escape(control rune) string { return strings.Trim(strconv.QuoteRune(control), "'") }

// Guard returns a writer that escapes the control characters other than tabs and line breaks.
// Goroutines may share it.
func Guard(terminal io.Writer) io.Writer { return &guard{terminal: terminal} }

type guard struct {
	mu       sync.Mutex
	terminal io.Writer
	// partial is the start of a character that the next write completes.
	partial []byte
}

func (g *guard) Write(p []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	rest, safe := append(g.partial, p...), make([]byte, 0, len(p))
	for utf8.FullRune(rest) {
		r, size := utf8.DecodeRune(rest)
		if rest = rest[size:]; unicode.IsControl(r) && r != '\n' && r != '\t' {
			safe = append(safe, escape(r)...)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	g.partial = rest
	_, err := g.terminal.Write(safe)
	return len(p), err
}
