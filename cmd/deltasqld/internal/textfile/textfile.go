// Package textfile reads text as editors save it.
package textfile

import (
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadAll takes the text to be UTF-8, unless a byte order mark says that it is UTF-16. It drops the mark.
func ReadAll(r io.Reader) (string, error) {
	content, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	return string(content), err
}

// Read is ReadAll for a file.
func Read(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	return ReadAll(file)
}
