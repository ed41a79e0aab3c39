package editor

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

const (
	up, down, left = "\x1b[A", "\x1b[B", "\x1b[D"
	ctrlR          = "\x12"
)

func typing(in io.Reader, out io.Writer) *Editor {
	return &Editor{
		keys: keyboard{in: in}, screen: screen{out: out, size: func() (int, int) { return 20, 5 }},
		makeRaw: func() (func(), error) { return func() {}, nil },
	}
}

var prompt = Prompt{
	First: "> ", Next: "- ", History: []string{"one;", "two\nlines;", "ONE more;"},
	Finished: func(text string) bool { return strings.HasSuffix(text, ";") },
}

func TestKeys(t *testing.T) {
	long := strings.Repeat("日本語\t", 2000) + ";"
	for keys, want := range map[string]string{
		"a\r\nb\nc;":                                    "a\nb\nc;",
		"日e\u0301😀;" + left + left + "\x7f":             "日😀;",
		"b;\x01a\x05\x7f\x1b[Z;":                        "ab;",
		"a b.c d;\x1bb\x17\x01\x19":                     "b.c a d;",
		"ab cd;\x01\x1bd\x1b[3~\x04":                    "d;",
		"abc\rd;" + up + "x" + down + "\x15e;\x0b":      "abxc\ne;",
		"a;\x1b\rb;":                                    "a;\nb;",
		up + up:                                         "two\nlines;",
		up + up + up + up + up:                          "one;",
		"new;\x10\x10\x0e\x0e\x0e":                      "new;",
		ctrlR + "one":                                   "ONE more;",
		ctrlR + "one" + ctrlR:                           "one;",
		ctrlR + "li\x05\x7f 2;":                         "two\nlines 2;",
		"kept;" + ctrlR + "one\x07":                     "kept;",
		ctrlR + "onex\r\x15none;":                       "none;",
		pasteStart + "a;\r\n\x1b[31m\x03\t;" + pasteEnd: "a;\n\x1b[31m\x03\t;",
		pasteStart + long + pasteEnd:                    long,
		long:                                            long,
	} {
		var shown strings.Builder
		got, err := typing(strings.NewReader(keys+"\r"), &shown).Read(t.Context(), prompt)
		if got != want || err != nil || strings.Contains(shown.String(), "\x1b[31m") {
			t.Errorf("%.60q gave %.60q and %v, want %.60q", keys, got, err, want)
		}
	}
}

func TestCharactersInPieces(t *testing.T) {
	e := typing(io.MultiReader(strings.NewReader("\xc3"), strings.NewReader("\xa9"+pasteStart+"x\x1b[20"), strings.NewReader("1~;\r")), io.Discard)
	if got, err := e.Read(t.Context(), prompt); got != "éx;" || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestEnds(t *testing.T) {
	e := typing(strings.NewReader("a\rb\x03c;\rpw\x7fass\r\x04"), io.Discard)
	if _, err := e.Read(t.Context(), prompt); !errors.Is(err, ErrInterrupted) {
		t.Errorf("Ctrl-C gave %v", err)
	}
	if got, _ := e.Read(t.Context(), prompt); got != "c;" {
		t.Errorf("what was typed ahead gave %q", got)
	}
	if got, _ := e.ReadSecret(t.Context(), ""); got != "pass" {
		t.Errorf("the secret is %q", got)
	}
	if _, err := e.Read(t.Context(), prompt); !errors.Is(err, io.EOF) {
		t.Errorf("Ctrl-D gave %v", err)
	}
}

func TestLayOut(t *testing.T) {
	rows, row, column := layOut(prompt, &buffer{text: "a日本語\n\tb", cursor: len("a日本")}, 9)
	want := []string{"> a日本", "語", "-     b"}
	if !slices.EqualFunc(rows, want, func(a []byte, b string) bool { return string(a) == b }) || row != 1 || column != 0 {
		t.Errorf("got %q with the cursor at %d, %d", rows, row, column)
	}
}
