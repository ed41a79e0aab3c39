package codec

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
)

// copyScanner splits the input of COPY FROM into rows and cells, reusing its buffers.
type copyScanner struct {
	in            *bufio.Reader
	options       *ast.CopyOptions
	width, maxRow int
	// number is the line on which the row starts, or in the binary format the row's own.
	number, linesRead int64
	// line is the row as it came, and data its cells' values one after another.
	line, data []byte
	cells      []cell
}

type cell struct {
	end          int
	null, quoted bool
}

func (s *copyScanner) value(c int) []byte { return s.data[s.start(c):s.cells[c].end] }

func (s *copyScanner) start(c int) int {
	if c == 0 {
		return 0
	}
	return s.cells[c-1].end
}

// endCell keeps one cell more than there should be, which is enough to refuse the row.
func (s *copyScanner) endCell(null, quoted bool) {
	if len(s.cells) <= s.width {
		s.cells = append(s.cells, cell{len(s.data), null, quoted})
	}
}

// scan reads a row, and reports whether there was one.
func (s *copyScanner) scan() (bool, error) {
	s.line, s.data, s.cells, s.number = s.line[:0], s.data[:0], s.cells[:0], s.linesRead+1
	if s.options.Format == ast.CopyBinary {
		s.linesRead++
		return s.scanBinary()
	}
	if more, err := s.readLine(); !more {
		return false, err
	}
	if string(bytes.TrimRight(s.line, "\r\n")) == endMarker {
		return false, s.expectEnd()
	}
	if s.options.Format == ast.CopyCSV {
		return true, s.splitCSV()
	}
	return true, s.splitText()
}

func (s *copyScanner) expectEnd() error {
	_, err := s.in.Peek(1)
	if err == nil {
		return s.malformed("the mark of the end is followed by more data")
	}
	if err == io.EOF { //nolint:errorlint // a failure can wrap it
		return nil
	}
	return err
}

func (s *copyScanner) tooLong() error {
	return s.malformed("a row is longer than the limit of %d bytes", s.maxRow)
}

// readLine adds to line as far as the next line break, and reports whether there was anything.
func (s *copyScanner) readLine() (bool, error) {
	s.linesRead++
	for before := len(s.line); ; {
		part, err := s.in.ReadSlice('\n')
		switch s.line = append(s.line, part...); {
		case len(s.line) > s.maxRow:
			return false, s.tooLong()
		case err == nil, err == io.EOF: //nolint:errorlint // a failure can wrap it
			return len(s.line) > before, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return false, err
		}
	}
}

// endsAt reports whether only the line break is left at i.
func (s *copyScanner) endsAt(i int) bool {
	rest := s.line[i:]
	return len(rest) == 0 || rest[0] <= '\r' && (string(rest) == "\n" || string(rest) == "\r\n")
}

func (s *copyScanner) splitText() error {
	for i, from := 0, 0; ; {
		if end := s.endsAt(i); end || s.line[i] == s.options.Delimiter {
			if s.endCell(string(s.line[from:i]) == s.options.Null, false); end {
				return nil
			}
			i++
			from = i
			continue
		}
		c, size := s.line[i], 1
		switch {
		case c == '\r':
			return s.malformed(`there is a bare carriage return; write it as \r`)
		case c == '\\' && i+1 == len(s.line):
			return s.malformed("a backslash has nothing after it")
		case c == '\\':
			if s.line[i+1] == '\n' {
				if _, err := s.readLine(); err != nil {
					return err
				}
			}
			c, size = unescape(s.line[i:])
		}
		s.data = append(s.data, c)
		i += size
	}
}

// unescape reads the escape that text starts with.
func unescape(text []byte) (c byte, size int) {
	if i := strings.IndexByte(escapeLetters, text[1]); i >= 0 {
		return escapedControls[i], 2
	}
	first, base := 1, 8
	if text[1] == 'x' {
		first, base = 2, 16
	}
	for size = first; size < min(len(text), 4); size++ {
		digit := strings.IndexByte("0123456789abcdef"[:base], text[size]|0x20)
		if digit < 0 || text[size] < '0' {
			break
		}
		c = c*byte(base) + byte(digit)
	}
	if size == first {
		return text[1], 2
	}
	return c, size
}

func (s *copyScanner) splitCSV() (err error) {
	for i, quoted := 0, false; ; i++ {
		switch end := s.endsAt(i); {
		case end || s.line[i] == s.options.Delimiter:
			if s.endCell(!quoted && string(s.data[s.start(len(s.cells)):]) == s.options.Null, quoted); end {
				return nil
			}
			quoted = false
		case s.line[i] == s.options.Quote:
			if i, err = s.readQuoted(i + 1); err != nil {
				return err
			}
			quoted = true
		case s.line[i] == '\r':
			return s.malformed("there is a carriage return outside quotes")
		default:
			s.data = append(s.data, s.line[i])
		}
	}
}

// readQuoted returns where the closing quote is.
func (s *copyScanner) readQuoted(i int) (int, error) {
	quote, escape := s.options.Quote, s.options.Escape
	for ; ; i++ {
		if i == len(s.line) {
			if more, err := s.readLine(); err != nil {
				return 0, err
			} else if !more {
				return 0, s.malformed("a quote is never closed")
			}
		}
		if s.line[i] == escape && i+1 < len(s.line) && (s.line[i+1] == quote || s.line[i+1] == escape) {
			i++
		} else if s.line[i] == quote {
			return i, nil
		}
		s.data = append(s.data, s.line[i])
	}
}

// take returns the next n bytes, which must fit the reader's buffer.
func (s *copyScanner) take(n int) ([]byte, error) {
	part, err := s.in.Peek(n)
	if err == io.EOF { //nolint:errorlint // a failure can wrap it
		return nil, s.malformed("the data ends too early")
	}
	_, _ = s.in.Discard(len(part))
	return part, err
}

// readData adds size bytes to data as they come, so that a false size costs no memory.
func (s *copyScanner) readData(size int) error {
	if size < 0 || size > s.maxRow-len(s.data) {
		return s.tooLong()
	}
	for size > 0 {
		part, err := s.take(min(size, s.in.Size()))
		if err != nil {
			return err
		}
		s.data, size = append(s.data, part...), size-len(part)
	}
	return nil
}

func (s *copyScanner) readSignature() error {
	s.number = 1
	header, err := s.take(len(binarySignature) + 8)
	if err != nil {
		return err
	}
	// The upper half of the flags is for changes that a reader must understand.
	rest, signed := bytes.CutPrefix(header, []byte(binarySignature+"\x00\x00"))
	if !signed {
		return s.malformed("the header is not that of the binary format")
	}
	return s.readData(int(int32(binary.BigEndian.Uint32(rest[2:]))))
}

func (s *copyScanner) scanBinary() (bool, error) {
	// Some drivers send no trailer.
	if _, err := s.in.Peek(1); err == io.EOF { //nolint:errorlint // a failure can wrap it
		return false, nil
	}
	raw, err := s.take(2)
	if err != nil {
		return false, err
	}
	if count := int(int16(binary.BigEndian.Uint16(raw))); count == -1 {
		return false, s.expectEnd()
	} else if count != s.width {
		return false, s.malformed("there are %d values for %d columns", count, s.width)
	}
	for range s.width {
		if raw, err = s.take(4); err != nil {
			return false, err
		}
		size := int(int32(binary.BigEndian.Uint32(raw)))
		if size != -1 {
			if err := s.readData(size); err != nil {
				return false, err
			}
		}
		s.endCell(size == -1, false)
	}
	return true, nil
}
