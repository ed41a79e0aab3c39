package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/sql/parser"
)

// The file has historyHeader, and then a line for each entry, quoted as in Go.
const (
	historyHeader = "deltasql history 1\n"
	maxEntries    = 1000
	maxEntryBytes = 64 << 10
	// At maxFileBytes the file is cut to its latest entries, and to half that size.
	maxFileBytes = 2 << 20
)

// secretSigns errs on the side of secrets: it finds their usual names, keys of ciphers, and URLs with a password or a signature.
var secretSigns = regexp.MustCompile(`(?i)passw|passphrase|secret|token|credential|(?:access|account|api|private)[ ._-]?key|aes_(?:en|de)crypt|://[^\s/]*:\S*@|[?&](?:sig|x-\w+-signature)=`)

func maybeSecret(text string) bool {
	return secretSigns.MatchString(text) || parser.Redact(text) != text
}

// history is what was entered, in this run and in earlier ones. Several prompts may share the file.
type history struct {
	entries []string
	// path is empty if no file is kept.
	path string
}

func historyPath() (string, error) {
	dir, err := os.Getenv("XDG_STATE_HOME"), error(nil)
	switch {
	case filepath.IsAbs(dir):
	case runtime.GOOS == "windows" || runtime.GOOS == "darwin":
		dir, err = os.UserConfigDir()
	default:
		dir, err = os.UserHomeDir()
		dir = filepath.Join(dir, ".local", "state")
	}
	return filepath.Join(dir, "deltasql", "history"), err
}

func (h *history) open() error {
	path, err := historyPath()
	if err == nil {
		h.entries, err = readHistory(path)
	}
	if err == nil {
		h.path = path
	}
	return err
}

// readHistory passes over damaged lines.
func readHistory(path string) (entries []string, err error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	lines, ours := strings.CutPrefix(string(content), historyHeader)
	if !ours {
		return nil, fmt.Errorf("%s is damaged, or from a newer release; remove it to start again", path)
	}
	for line := range strings.SplitSeq(lines, "\n") {
		if entry, err := strconv.Unquote(line); err == nil {
			entries = append(entries, entry)
		}
	}
	return entries[max(len(entries)-maxEntries, 0):], nil
}

// add keeps what may hold a secret for this run only. After an error it leaves the file alone.
func (h *history) add(text string) error {
	if text = strings.TrimSpace(text); text == "" || len(h.entries) > 0 && h.entries[len(h.entries)-1] == text {
		return nil
	}
	h.entries = append(h.entries[max(len(h.entries)+1-maxEntries, 0):], text)
	if h.path == "" || len(text) > maxEntryBytes || maybeSecret(text) {
		return nil
	}
	size, err := h.append(strconv.Quote(text) + "\n")
	if err == nil && size > maxFileBytes {
		err = h.trim()
	}
	if err != nil {
		h.path = ""
	}
	return err
}

func (h *history) append(line string) (size int64, err error) {
	if err := os.MkdirAll(filepath.Dir(h.path), 0o700); err != nil {
		return 0, err
	}
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	if info.Size() == 0 {
		line = historyHeader + line
	}
	_, err = file.WriteString(line)
	return info.Size() + int64(len(line)), err
}

// trim reads the file again, for what other prompts have added.
func (h *history) trim() error {
	entries, err := readHistory(h.path)
	if err != nil {
		return err
	}
	first := len(entries)
	for size := 0; first > 0 && size < maxFileBytes/2; size += len(entries[first]) {
		first--
		entries[first] = strconv.Quote(entries[first]) + "\n"
	}
	temporary := h.path + "." + strconv.Itoa(os.Getpid())
	if err := os.WriteFile(temporary, []byte(historyHeader+strings.Join(entries[first:], "")), 0o600); err != nil {
		return err
	}
	return os.Rename(temporary, h.path)
}
