// Package editor reads text of several lines from a terminal, with the keys of a shell.
//
// What is pasted arrives exactly, whatever its length, tabs and control characters, and whether or not the
// terminal marks pastes. The usual libraries change or cut such text, and so would change a statement.
package editor

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

// ErrInterrupted says that the user gave up the text with Ctrl-C.
var ErrInterrupted = errors.New("interrupted")

// Prompt says how to ask for one text.
type Prompt struct {
	// First stands before the first line, and Next before the others.
	First, Next string
	// Finished reports whether Enter ends the text, rather than starting a line.
	Finished func(text string) bool
	// Complete returns what could stand in place of text[from:cursor].
	Complete func(text string, cursor int) (from int, words []string)
	// History is the earlier texts, the oldest first.
	History []string
}

// Editor is a terminal. Between calls it is in its usual mode, in which Ctrl-C is a signal.
type Editor struct {
	keys   keyboard
	screen screen
	// makeRaw has the terminal pass on each key, until restore is called.
	makeRaw func() (restore func(), err error)
	// dumb says that the terminal cannot move its cursor.
	dumb bool
}

// New returns an editor that reads in and draws on out, which are both terminals.
func New(in, out *os.File) *Editor {
	size := func() (int, int) {
		if width, height, err := term.GetSize(int(out.Fd())); err == nil && width > 0 && height > 0 {
			return width, height
		}
		return 80, 24
	}
	makeRaw := func() (func(), error) {
		state, err := term.MakeRaw(int(in.Fd()))
		return func() { _ = term.Restore(int(in.Fd()), state) }, err
	}
	return &Editor{keys: keyboard{in: in}, screen: screen{out: out, size: size}, makeRaw: makeRaw, dumb: os.Getenv("TERM") == "dumb" || !enableEscapes(out)}
}

// Read returns a finished text, ErrInterrupted, or io.EOF for Ctrl-D with no text.
func (e *Editor) Read(ctx context.Context, p Prompt) (string, error) {
	if e.dumb {
		return e.readUndrawn(ctx, p)
	}
	s := session{Editor: e, Prompt: p, shown: len(p.History), drafts: map[int]string{}}
	for {
		restore, err := e.makeRaw()
		if err != nil {
			return "", err
		}
		e.screen.write(markPastes)
		err = s.run(ctx)
		e.screen.write(unmarkPastes)
		if errors.Is(err, ErrInterrupted) {
			s.set(s.text + "^C")
		}
		e.screen.leave(p, s.text)
		if restore(); !errors.Is(err, errSuspended) {
			return s.text, err
		}
		suspend()
	}
}

// DropTypedAhead does for the keys that were read early what the terminal does for its own at Ctrl-C.
func (e *Editor) DropTypedAhead() { e.keys.unread = nil }

// ReadSecret reads a line without showing it.
func (e *Editor) ReadSecret(ctx context.Context, question string) (string, error) {
	restore, err := e.makeRaw()
	if err != nil {
		return "", err
	}
	defer restore()
	defer e.screen.write("\r\n")
	return e.readUndrawn(ctx, Prompt{First: question, Finished: func(string) bool { return true }})
}

// readUndrawn leaves it to the terminal to show what is typed.
func (e *Editor) readUndrawn(ctx context.Context, p Prompt) (string, error) {
	e.screen.write(p.First)
	for b := (buffer{}); ; {
		switch k, text, err := e.keys.next(ctx); {
		case err != nil:
			return "", err
		case k == keyInterrupt:
			return "", ErrInterrupted
		case k == keyEndOfInput && b.text == "":
			return "", io.EOF
		case k == keyEnter && p.Finished(b.text):
			return b.text, nil
		case k == keyEnter:
			b.insert("\n")
			e.screen.write(p.Next)
		case k == keyText:
			b.insert(text)
		default:
			b.edit(k)
		}
	}
}

var errSuspended = errors.New("suspended")

// session is the editing of one text.
type session struct {
	*Editor
	Prompt
	buffer
	// shown is the index in History of the text, or one past its end for a new one.
	shown int
	// drafts keep the changes to the texts that the user has moved away from.
	drafts map[int]string
}

func (s *session) run(ctx context.Context) error {
	for {
		k, text, err := s.nextKey(ctx, s.Prompt)
		if k == keySearch {
			k, err = s.search(ctx)
		}
		if err != nil {
			return err
		}
		switch k {
		case keyText:
			s.insert(text)
		case keyEnter:
			if s.Finished(s.text) {
				return nil
			}
			s.insert("\n")
		case keyInterrupt:
			return ErrInterrupted
		case keySuspend:
			return errSuspended
		case keyEndOfInput:
			if s.text == "" {
				return io.EOF
			}
			s.edit(k)
		case keyUp, keyOlder:
			if k == keyOlder || !s.changeLine(true) {
				s.recall(s.shown - 1)
			}
		case keyDown, keyNewer:
			if k == keyNewer || !s.changeLine(false) {
				s.recall(s.shown + 1)
			}
		case keyTab:
			s.complete()
		case keyClearScreen:
			s.screen.write(s.screen.erase() + "\x1b[H\x1b[2J")
		default:
			s.edit(k)
		}
	}
}

// nextKey draws first, unless keys are waiting.
func (s *session) nextKey(ctx context.Context, p Prompt) (key, string, error) {
	if !utf8.FullRune(s.keys.unread) {
		s.screen.draw(p, &s.buffer)
	}
	return s.keys.next(ctx)
}

func (s *session) recall(index int) {
	if index < 0 || index > len(s.History) {
		return
	}
	s.drafts[s.shown] = s.text
	text, drafted := s.drafts[index]
	if !drafted {
		text = s.History[index]
	}
	s.shown = index
	s.set(text)
}

// search shows the latest text that holds what is typed, and returns the key that ends the search.
func (s *session) search(ctx context.Context) (key, error) {
	var query buffer
	began, found := s.shown, true
	find := func(from int) bool {
		for i := min(from, len(s.History)-1); i >= 0; i-- {
			if strings.Contains(strings.ToLower(s.History[i]), strings.ToLower(query.text)) {
				delete(s.drafts, i)
				s.recall(i)
				return true
			}
		}
		return false
	}
	for {
		label := "(search '" + query.text + "') "
		if !found {
			label = "(no match for '" + query.text + "') "
		}
		k, text, err := s.nextKey(ctx, Prompt{First: label, Next: s.Next})
		switch k {
		case keyText:
			query.insert(text)
			found = find(s.shown)
		case keyBackspace:
			query.edit(k)
			found = find(began)
		case keySearch:
			found = find(s.shown - 1)
		case keyEscape:
			s.recall(began)
			return k, nil
		case keyEnter:
			if !found { // what is shown is not what was asked for, so it must not run
				return keyUnknown, nil
			}
			return k, nil
		default:
			return k, err
		}
	}
}

// complete adds what all the candidates share, or else lists them. Where no word is begun at a line's start, it indents.
func (s *session) complete() {
	if strings.TrimSpace(s.text[s.lineStart(s.cursor):s.cursor]) == "" {
		s.insert("\t")
		return
	}
	from, words := s.Complete(s.text, s.cursor)
	if len(words) == 0 {
		return
	}
	shared := words[0]
	for _, word := range words {
		for len(word) < len(shared) || !strings.EqualFold(word[:len(shared)], shared) {
			_, size := utf8.DecodeLastRuneInString(shared)
			shared = shared[:len(shared)-size]
		}
	}
	if len(words) == 1 || len(shared) > s.cursor-from {
		s.replace(from, shared)
		return
	}
	s.screen.leave(s.Prompt, s.text)
	s.screen.list(words)
}
