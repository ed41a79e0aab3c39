package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// goFlags take the place of the user's own. .ci/run compiles with the same, so that it compiles nothing twice.
const goFlags = "-trimpath -buildvcs=false -gcflags=all=-dwarf=false"

// target is the sources, as built for one platform.
type target struct {
	source       source
	system, arch string
}

// archive returns a file's name and its contents, which are one directory of that name.
func (t target) archive(version string) (name string, data []byte, err error) {
	documents, err := t.source.documents()
	if err != nil {
		return "", nil, err
	}
	licences, err := t.licences()
	if err != nil {
		return "", nil, err
	}
	binary, err := t.build(version)
	if err != nil {
		return "", nil, err
	}
	dir := fmt.Sprintf("deltasql-%s-%s-%s", version, t.system, t.arch)
	files := inDirectory(dir, slices.Concat([]file{binary}, documents, licences))
	if t.system == "windows" {
		data, err = packZip(files)
		return dir + ".zip", data, err
	}
	data, err = packTarGz(files)
	return dir + ".tar.gz", data, err
}

func (t target) build(version string) (file, error) {
	binary := file{name: "deltasqld", mode: 0o755}
	if t.system == "windows" {
		binary.name += ".exe"
	}
	dir, err := os.MkdirTemp("", "deltasql-release-")
	if err != nil {
		return binary, err
	}
	defer os.RemoveAll(dir)
	built := filepath.Join(dir, binary.name)
	if _, err = t.goCommand("build", "-ldflags=-s -w -X main.version="+version, "-o", built, program); err == nil {
		binary.data, err = os.ReadFile(built)
	}
	return binary, err
}

// goCommand pins the settings that would change the code, or tie it to this machine's processor or C library.
func (t target) goCommand(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = string(t.source), &stderr
	cmd.Env = append(os.Environ(), "GOOS="+t.system, "GOARCH="+t.arch, "GOFLAGS="+goFlags,
		"CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOEXPERIMENT=", "GOFIPS140=off", "GOWORK=off")
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
