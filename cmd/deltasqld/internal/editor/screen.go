package editor

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/deltasql/deltasql/cmd/deltasqld/internal/render"
)

// screen draws the text below whatever the terminal already shows. It never asks where the cursor is,
// since the answer would mix with what the user types.
type screen struct {
	out  io.Writer
	size func() (width, height int)
	// above is how many of the drawn rows are above the cursor.
	above int
}

// write drops errors: a terminal that is gone ends the input too.
func (s *screen) write(text string) { _, _ = io.WriteString(s.out, text) }

// erase returns what removes the drawn rows.
func (s *screen) erase() string {
	above := s.above
	s.above = 0
	return "\r" + move(above, 'A') + "\x1b[J"
}

func move(cells int, direction byte) string {
	if cells == 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%d%c", cells, direction)
}

// draw shows the rows around the cursor, since those that scroll off the screen could not be erased.
func (s *screen) draw(p Prompt, b *buffer) {
	width, height := s.size()
	rows, row, column := layOut(p, b, width)
	first := max(0, min(row-height/2, len(rows)-height))
	rows, row = rows[first:min(first+height, len(rows))], row-first
	s.write(s.erase() + string(bytes.Join(rows, []byte("\r\n"))) + "\r" + move(len(rows)-1-row, 'A') + move(column, 'C'))
	s.above = row
}

// leave shows the whole text for good. The terminal wraps it, so that it can be copied from there.
func (s *screen) leave(p Prompt, text string) {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = render.Printable(line)
	}
	s.write(s.erase() + render.Printable(p.First) + strings.Join(lines, "\r\n"+p.Next) + "\r\n")
}

// layOut breaks the text into rows. It leaves the last column free, where terminals differ on wrapping.
func layOut(p Prompt, b *buffer, width int) (rows [][]byte, cursorRow, cursorColumn int) {
	var current []byte
	column := 0
	put := func(shown string, underCursor bool) {
		for _, r := range shown {
			cells := render.Width(string(r))
			if column+cells >= width && column > 0 {
				rows, current, column = append(rows, current), nil, 0
			}
			if underCursor {
				cursorRow, cursorColumn, underCursor = len(rows), column, false
			}
			current, column = append(current, string(r)...), column+cells
		}
		if underCursor {
			cursorRow, cursorColumn = len(rows), column
		}
	}
	put(render.Printable(p.First), false)
	for at, r := range b.text {
		if r != '\n' {
			put(render.Printable(string(r)), at == b.cursor)
			continue
		}
		put("", at == b.cursor)
		rows, current, column = append(rows, current), nil, 0
		put(p.Next, false)
	}
	put("", b.cursor == len(b.text))
	return append(rows, current), cursorRow, cursorColumn
}

// list shows words in columns, as many as leave room for the prompt.
func (s *screen) list(words []string) {
	width, height := s.size()
	widest := 0
	for _, word := range words {
		widest = max(widest, render.Width(render.Printable(word)))
	}
	perRow := max(width/(widest+2), 1)
	shown := words[:min(len(words), perRow*max(height-3, 1))]
	var b strings.Builder
	for i, word := range shown {
		word = render.Printable(word)
		if b.WriteString(word); (i+1)%perRow == 0 || i+1 == len(shown) {
			b.WriteString("\r\n")
		} else {
			b.WriteString(strings.Repeat(" ", widest+2-render.Width(word)))
		}
	}
	if len(shown) < len(words) {
		fmt.Fprintf(&b, "and %d more\r\n", len(words)-len(shown))
	}
	s.write(b.String())
}
