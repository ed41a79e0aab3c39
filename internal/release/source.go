package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const program = "./cmd/deltasqld"

// source is the repository's top directory.
type source string

func findSource() (source, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("go env: %w", err)
	}
	file := strings.TrimSpace(string(out))
	if filepath.Base(file) != "go.mod" {
		return "", errors.New("run this inside the repository")
	}
	return source(filepath.Dir(file)), nil
}

var versionVariable = regexp.MustCompile(`(?m)^var version = "(.+)"`)

// version is the one that a plain go build gives the program.
func (s source) version() (string, error) {
	text, err := os.ReadFile(filepath.Join(string(s), program, "main.go"))
	if err != nil {
		return "", err
	}
	found := versionVariable.FindSubmatch(text)
	if found == nil {
		return "", errors.New(program + "/main.go has no variable version")
	}
	return string(found[1]), nil
}

// documents are what every archive takes from the repository, without what an editor or a run of the examples leaves there.
func (s source) documents() (files []file, err error) {
	tree := os.DirFS(string(s))
	pages, err := fs.Glob(tree, "*.md")
	for _, top := range append(pages, "LICENSE", "docs", "examples") {
		err = errors.Join(err, fs.WalkDir(tree, top, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			stray := strings.HasPrefix(entry.Name(), ".") || entry.Name() == "deltasql-data"
			if stray && entry.IsDir() {
				return fs.SkipDir
			} else if stray || entry.IsDir() {
				return nil
			}
			data, err := fs.ReadFile(tree, name)
			files = append(files, file{name, 0o644, data})
			return err
		}))
	}
	return files, err
}
