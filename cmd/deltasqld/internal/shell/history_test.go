package shell

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func openHistory(t *testing.T) *history {
	t.Helper()
	var h history
	if err := h.open(); err != nil {
		t.Fatal(err)
	}
	return &h
}

func (h *history) mustAdd(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err := h.add(text); err != nil {
			t.Fatal(err)
		}
	}
}

func TestHistoryKeepsNoSecret(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	first, second := openHistory(t), openHistory(t)
	first.mustAdd(t, "SELECT 'a\n\"b';", " SELECT 'a\n\"b';\n", "", "ALTER USER ann PASWORD 'x';", "SET fs.s3a.access.key = x;", "SELECT aes_encrypt(a, 'x');",
		"FROM read_kafka(`kafka.sasl.jaas.config` => 'x');", "COPY INTO t FROM 'https://h/c?sv=1&sig=x';", `\c postgres://ann:x@h/d`)
	second.mustAdd(t, "FROM delta.`abfss://c@a.dfs.core.windows.net/t`;")
	if got := openHistory(t).entries; !slices.Equal(got, []string{first.entries[0], second.entries[0]}) || len(first.entries) != 7 {
		t.Errorf("of %q, the file has %q", first.entries, got)
	}
}

func TestHistoryIsBounded(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	h := openHistory(t)
	if _, err := h.append(strings.Repeat(`"an old statement"`+"\n", maxFileBytes/16)); err != nil {
		t.Fatal(err)
	}
	for i := range maxEntries + 1 {
		h.mustAdd(t, fmt.Sprint(i))
	}
	info, err := os.Stat(h.path)
	if got := openHistory(t).entries; err != nil || info.Size() > maxFileBytes || len(got) != maxEntries || !slices.Equal(got, h.entries) {
		t.Errorf("the file is %v, %v, with %d entries", info, err, len(got))
	}

	if err := os.WriteFile(h.path, []byte("deltasql history 2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := new(history).open(); err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Errorf("a newer file gave %v", err)
	}
}
