package editor

import (
	"bytes"
	"context"
	"io"
	"strings"
	"time"
	"unicode/utf8"
)

// key is what the user asks for, whichever bytes the terminal sends for it.
type key int

const (
	keyUnknown key = iota
	keyText
	keyEnter
	keyLineBreak
	keyTab
	keyEscape
	keyInterrupt
	keyEndOfInput
	keySuspend
	keyLeft
	keyRight
	keyWordLeft
	keyWordRight
	keyHome
	keyEnd
	keyUp
	keyDown
	keyOlder
	keyNewer
	keyBackspace
	keyDelete
	keyCutWordLeft
	keyCutWordRight
	keyCutToSpace
	keyCutToStart
	keyCutToEnd
	keyPutBack
	keySearch
	keyClearScreen
)

var bindings = map[string]key{
	"\r": keyEnter, "\n": keyEnter, "\x1b\r": keyLineBreak, "\t": keyTab, "\x1b": keyEscape, "\x07": keyEscape,
	"\x03": keyInterrupt, "\x04": keyEndOfInput, "\x1a": keySuspend, "\x12": keySearch, "\x0c": keyClearScreen,
	"\x02": keyLeft, "\x1b[D": keyLeft, "\x1bOD": keyLeft,
	"\x06": keyRight, "\x1b[C": keyRight, "\x1bOC": keyRight,
	"\x1bb": keyWordLeft, "\x1b[1;5D": keyWordLeft, "\x1b[1;3D": keyWordLeft,
	"\x1bf": keyWordRight, "\x1b[1;5C": keyWordRight, "\x1b[1;3C": keyWordRight,
	"\x01": keyHome, "\x1b[H": keyHome, "\x1bOH": keyHome, "\x1b[1~": keyHome, "\x1b[7~": keyHome,
	"\x05": keyEnd, "\x1b[F": keyEnd, "\x1bOF": keyEnd, "\x1b[4~": keyEnd, "\x1b[8~": keyEnd,
	"\x1b[A": keyUp, "\x1bOA": keyUp, "\x10": keyOlder, "\x1b[5~": keyOlder,
	"\x1b[B": keyDown, "\x1bOB": keyDown, "\x0e": keyNewer, "\x1b[6~": keyNewer,
	"\x7f": keyBackspace, "\x08": keyBackspace, "\x1b[3~": keyDelete,
	"\x1b\x7f": keyCutWordLeft, "\x1bd": keyCutWordRight, "\x17": keyCutToSpace, "\x15": keyCutToStart, "\x0b": keyCutToEnd, "\x19": keyPutBack,
}

// A terminal that is asked to puts these marks around pasted text.
const (
	markPastes, unmarkPastes = "\x1b[?2004h", "\x1b[?2004l"
	pasteStart, pasteEnd     = "\x1b[200~", "\x1b[201~"
)

// burstGap is the longest pause within bytes that were sent together. Nobody types that fast.
const burstGap = 20 * time.Millisecond

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// keyboard turns a terminal's bytes into keys. It reads only when it is asked for one.
type keyboard struct {
	in     io.Reader
	unread []byte
	// reading is not nil while a read is under way, which cannot be interrupted.
	reading     chan chunk
	err         error
	afterReturn bool
}

type chunk struct {
	data []byte
	err  error
}

// fill waits for more bytes, and reports whether any came. With a nil timeout, false means that err is set.
func (k *keyboard) fill(ctx context.Context, timeout <-chan time.Time) bool {
	if k.err != nil {
		return false
	}
	if k.reading == nil {
		k.reading = make(chan chunk, 1)
		go func(done chan<- chunk) {
			data := make([]byte, 4096)
			n, err := k.in.Read(data)
			done <- chunk{data[:n], err}
		}(k.reading)
	}
	select {
	case got := <-k.reading:
		k.reading, k.unread, k.err = nil, append(k.unread, got.data...), got.err
		return got.err == nil
	case <-ctx.Done():
		k.err = ctx.Err()
	case <-timeout:
	}
	return false
}

// next returns a key, and for keyText the text, which may be a whole paste.
func (k *keyboard) next(ctx context.Context) (key, string, error) {
	for !utf8.FullRune(k.unread) {
		if !k.fill(ctx, nil) {
			return keyUnknown, "", k.err
		}
	}
	afterReturn := k.afterReturn
	k.afterReturn = k.unread[0] == '\r'
	if n := textLength(k.unread); n > 0 {
		return keyText, k.take(n), nil
	}
	for sequenceLength(k.unread) == 0 {
		if !k.fill(ctx, time.After(5*burstGap)) {
			break // Esc itself was pressed
		}
	}
	switch sequence := k.take(max(sequenceLength(k.unread), 1)); {
	case sequence == pasteStart:
		return k.paste(ctx)
	case sequence == "\n" && afterReturn:
		return keyUnknown, "", nil
	case sequence == "\t" && (len(k.unread) > 0 || k.fill(ctx, time.After(burstGap))):
		return keyText, sequence, nil // part of a paste that the terminal did not mark
	default:
		return bindings[sequence], "", nil
	}
}

func (k *keyboard) take(n int) string {
	taken := string(k.unread[:n])
	k.unread = k.unread[n:]
	return taken
}

func (k *keyboard) paste(ctx context.Context) (key, string, error) {
	for searched := 0; ; {
		if at := bytes.Index(k.unread[searched:], []byte(pasteEnd)); at >= 0 {
			text := k.take(searched + at)
			k.take(len(pasteEnd))
			return keyText, lineBreaks.Replace(text), nil
		}
		if searched = max(len(k.unread)-len(pasteEnd), 0); !k.fill(ctx, nil) {
			return keyUnknown, "", k.err
		}
	}
}

// textLength measures the whole characters, other than controls, that data starts with.
func textLength(data []byte) (n int) {
	for utf8.FullRune(data[n:]) && data[n] >= ' ' && data[n] != 0x7f {
		_, size := utf8.DecodeRune(data[n:])
		n += size
	}
	return n
}

// sequenceLength measures the control character or escape sequence that data starts with. It is 0 if more must come.
func sequenceLength(data []byte) int {
	switch {
	case data[0] != 0x1b:
		return 1
	case len(data) == 1:
		return 0
	case data[1] == 0x1b || data[1] >= utf8.RuneSelf:
		return 1
	case data[1] != '[' && data[1] != 'O':
		return 2
	}
	for i := 2; i < len(data); i++ {
		if data[i] < '0' || data[i] > '?' {
			return i + 1
		}
	}
	return 0
}
