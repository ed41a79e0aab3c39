package editor

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// buffer is the text that is being edited. Places in it are byte offsets.
type buffer struct {
	text   string
	cursor int
	// cut is the text that was last cut out.
	cut string
}

func (b *buffer) set(text string) { b.text, b.cursor = text, len(text) }

// replace puts text in place of what lies between the cursor and to, on either side.
func (b *buffer) replace(to int, text string) (old string) {
	from, to := min(b.cursor, to), max(b.cursor, to)
	old = b.text[from:to]
	b.text, b.cursor = b.text[:from]+text+b.text[to:], from+len(text)
	return old
}

func (b *buffer) insert(text string) { b.replace(b.cursor, text) }

// edit carries out the keys that concern nothing but the text.
func (b *buffer) edit(k key) {
	switch k {
	case keyLeft, keyRight, keyWordLeft, keyWordRight, keyHome, keyEnd:
		b.cursor = b.reach(k)
	case keyBackspace, keyDelete, keyEndOfInput:
		b.replace(b.reach(k), "")
	case keyCutWordLeft, keyCutWordRight, keyCutToSpace, keyCutToStart, keyCutToEnd:
		if to := b.reach(k); to != b.cursor {
			b.cut = b.replace(to, "")
		}
	case keyPutBack:
		b.insert(b.cut)
	case keyLineBreak:
		b.insert("\n")
	default:
	}
}

// reach returns the place to which a key moves or deletes. An accent goes with its letter.
func (b *buffer) reach(k key) int {
	before, after := b.text[:b.cursor], b.text[b.cursor:]
	switch k {
	case keyLeft, keyBackspace:
		before = strings.TrimRightFunc(before, unicode.IsMark)
		_, size := utf8.DecodeLastRuneInString(before)
		return len(before) - size
	case keyWordLeft, keyCutWordLeft:
		return len(strings.TrimRightFunc(strings.TrimRightFunc(before, not(inWord)), inWord))
	case keyCutToSpace:
		return len(strings.TrimRightFunc(strings.TrimRightFunc(before, unicode.IsSpace), not(unicode.IsSpace)))
	case keyHome, keyCutToStart:
		return b.lineStart(b.cursor)
	case keyEnd, keyCutToEnd:
		return b.lineEnd(b.cursor)
	case keyWordRight, keyCutWordRight:
		return len(b.text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(after, not(inWord)), inWord))
	default:
		_, size := utf8.DecodeRuneInString(after)
		return len(b.text) - len(strings.TrimLeftFunc(after[size:], unicode.IsMark))
	}
}

func inWord(r rune) bool { return r == '_' || unicode.In(r, unicode.L, unicode.N, unicode.M) }

func not(is func(rune) bool) func(rune) bool { return func(r rune) bool { return !is(r) } }

func (b *buffer) lineStart(at int) int { return strings.LastIndexByte(b.text[:at], '\n') + 1 }

func (b *buffer) lineEnd(at int) int {
	line, _, _ := strings.Cut(b.text[at:], "\n")
	return at + len(line)
}

// changeLine moves to the same column of the line above or below, and reports whether there is one.
func (b *buffer) changeLine(up bool) bool {
	start := b.lineStart(b.cursor)
	inOther := b.lineEnd(b.cursor) + 1
	if up {
		inOther = start - 1
	}
	if inOther < 0 || inOther > len(b.text) {
		return false
	}
	column, end := utf8.RuneCountInString(b.text[start:b.cursor]), b.lineEnd(inOther)
	for b.cursor = b.lineStart(inOther); column > 0 && b.cursor < end; column-- {
		b.cursor = b.reach(keyRight)
	}
	return true
}
