// Package jsonscan picks values out of JSON text without building a tree. It checks the structure
// of the level that it walks; a value is checked by whoever reads it.
package jsonscan

import (
	"bytes"
	"errors"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// errSyntax reports text that is not JSON of the expected kind.
var errSyntax = errors.New("the JSON is malformed or cut short")

// Iterator walks the members of an object or the elements of an array.
type Iterator struct {
	// Key is unescaped. Value is JSON text.
	Key, Value []byte

	data    []byte
	pos     int
	closer  byte
	started bool
	done    bool
	failed  bool
}

// Object walks the object that is all of data.
func Object(data []byte) Iterator { return open(data, '{', '}') }

// Array walks the array that is all of data.
func Array(data []byte) Iterator { return open(data, '[', ']') }

func open(data []byte, opener, closer byte) Iterator {
	it := Iterator{data: data, closer: closer}
	if !it.eat(opener) {
		it.fail()
	}
	return it
}

// Err reports, once Next has returned false, whether the text was malformed.
func (it *Iterator) Err() error {
	if it.failed {
		return errSyntax
	}
	return nil
}

// Next moves to the next member or element.
func (it *Iterator) Next() bool {
	if it.done {
		return false
	}
	if it.eat(it.closer) {
		it.skipSpace()
		it.done, it.failed = true, it.pos < len(it.data)
		return false
	}
	if it.started && !it.eat(',') {
		return it.fail()
	}
	it.started = true
	if it.closer == '}' {
		key := it.value()
		if !IsString(key) || !it.eat(':') {
			return it.fail()
		}
		if it.Key = key[1 : len(key)-1]; bytes.IndexByte(key, '\\') >= 0 {
			it.Key = AppendText(nil, key)
		}
	}
	if it.Value = it.value(); len(it.Value) == 0 {
		return it.fail()
	}
	return true
}

func (it *Iterator) fail() bool {
	it.done, it.failed = true, true
	return false
}

func (it *Iterator) skipSpace() {
	for it.pos < len(it.data) && isSpace(it.data[it.pos]) {
		it.pos++
	}
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n') }

func (it *Iterator) eat(c byte) bool {
	it.skipSpace()
	if it.pos < len(it.data) && it.data[it.pos] == c {
		it.pos++
		return true
	}
	return false
}

func (it *Iterator) value() []byte {
	it.skipSpace()
	rest := it.data[it.pos:]
	n := valueLen(rest)
	it.pos += n
	return rest[:n]
}

// valueLen is the length of the value that data starts with, or 0 if it does not end.
func valueLen(data []byte) int {
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			if depth == 0 && i < len(data) {
				return i + 1
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth <= 0 {
				return i + 1 + depth
			}
		case ',', ' ', '\t', '\r', '\n':
			if depth == 0 {
				return i
			}
		}
	}
	return 0
}

// Find follows keys through nested objects. It returns nil if one is missing.
func Find(data []byte, keys ...string) []byte {
	for _, key := range keys {
		it := Object(data)
		for data = nil; data == nil && it.Next(); {
			if string(it.Key) == key {
				data = it.Value
			}
		}
	}
	return data
}

// IsNull reports whether a value is null or missing.
func IsNull(value []byte) bool { return len(value) == 0 || string(value) == "null" }

// IsString reports whether a value is a string.
func IsString(value []byte) bool { return len(value) >= 2 && value[0] == '"' }

// AppendText appends the content of a string, or the JSON text of any other value.
func AppendText(dst, value []byte) []byte {
	if !IsString(value) {
		return append(dst, value...)
	}
	s := value[1 : len(value)-1]
	if bytes.IndexByte(s, '\\') < 0 {
		return append(dst, s...)
	}
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '\\' && i+1 < len(s) {
			i++
			switch c = s[i]; c {
			case 'b':
				c = '\b'
			case 'f':
				c = '\f'
			case 'n':
				c = '\n'
			case 'r':
				c = '\r'
			case 't':
				c = '\t'
			case 'u':
				r := codeUnit(s[i-1:])
				i += 4
				if pair := utf16.DecodeRune(r, codeUnit(s[min(i+1, len(s)):])); pair != utf8.RuneError {
					r, i = pair, i+6
				}
				dst = utf8.AppendRune(dst, r)
				continue
			}
		}
		dst = append(dst, c)
	}
	return dst
}

// codeUnit reads a leading \uXXXX.
func codeUnit(s []byte) rune {
	if len(s) >= 6 && s[0] == '\\' && s[1] == 'u' {
		if unit, err := strconv.ParseUint(string(s[2:6]), 16, 16); err == nil {
			return rune(unit)
		}
	}
	return utf8.RuneError
}

// AppendQuoted appends s as a JSON string.
func AppendQuoted(dst []byte, s string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
