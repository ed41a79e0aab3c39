package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/deltasql/deltasql/internal/testenv"
)

var linux = []string{"linux/amd64"}

// enterSmallModule stands in for the repository, which takes minutes to compile. .ci/install-checks releases the real one.
func enterSmallModule(t *testing.T) {
	tree := fstest.MapFS{}
	for name, text := range map[string]string{
		"go.mod":                "module small\ngo 1.26\nrequire example.com/lib v1.0.0\nreplace example.com/lib => ./lib\n",
		"cmd/deltasqld/main.go": "package main\nimport _ \"example.com/lib/used\"\nvar version = \"0.1.0\"\nfunc main() { print(version) }\n",
		"lib/go.mod":            "module example.com/lib\ngo 1.26\n",
		"lib/used/license.go":   "package used\n",
	} {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	for name := range strings.FieldsSeq(`LICENSE README.md CONTRIBUTING.md docs/a.md docs/.a.md.swp examples/tour.sql examples/deltasql-data/catalog.db
		lib/LICENSE.txt lib/NOTICE lib/used/COPYING lib/unused/LICENSE`) {
		tree[name] = &fstest.MapFile{}
	}
	dir := t.TempDir()
	testenv.Must(t, os.CopyFS(dir, tree))
	t.Chdir(dir)
}

func read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(name)
	testenv.Must(t, err)
	return data
}

func TestArchivesAreWholeAndReproducible(t *testing.T) {
	const dir = "deltasql-2.0.0-rc.1-linux-amd64"
	var archives [2][]byte
	for i := range archives {
		enterSmallModule(t)
		testenv.Must(t, release("v2.0.0-rc.1", linux, "dist", io.Discard))
		archives[i] = read(t, "dist/"+dir+".tar.gz")
		t.Setenv("GOAMD64", "v3")
		t.Setenv("GOFLAGS", "-gcflags=-N")
	}
	if !bytes.Equal(archives[0], archives[1]) {
		t.Error("another directory and other settings of Go give another archive")
	}
	if got, want := string(read(t, "dist/SHA256SUMS")), fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(archives[0]), dir); got != want {
		t.Errorf("the checksums are %q, want %q", got, want)
	}

	unpacked, err := gzip.NewReader(bytes.NewReader(archives[0]))
	testenv.Must(t, err)
	var names []string
	for members := tar.NewReader(unpacked); ; {
		header, err := members.Next()
		if err == io.EOF {
			break
		}
		testenv.Must(t, err)
		name := strings.TrimPrefix(header.Name, dir+"/")
		// Where Go keeps its own licence depends on how it was installed.
		if !strings.HasPrefix(name, "third-party/go/") {
			names = append(names, name)
		}
		if data, _ := io.ReadAll(members); name == "deltasqld" {
			testenv.Must(t, os.WriteFile(name, data, fs.FileMode(header.Mode)))
		}
	}
	const lib = "third-party/example.com/lib@v1.0.0/"
	want := []string{"deltasqld", "CONTRIBUTING.md", "README.md", "LICENSE", "docs/a.md", "examples/tour.sql", lib + "LICENSE.txt", lib + "NOTICE", lib + "used/COPYING"}
	if !slices.Equal(names, want) {
		t.Errorf("the archive has %q, want %q", names, want)
	}
	if runtime.GOOS+"/"+runtime.GOARCH == linux[0] {
		if out, err := exec.Command("./deltasqld").CombinedOutput(); err != nil || string(out) != "2.0.0-rc.1" {
			t.Errorf("the program's version is %q, %v", out, err)
		}
	}
}

func TestZip(t *testing.T) {
	data, err := packZip(inDirectory("d", []file{{"deltasqld.exe", 0o755, []byte("MZ")}, {"docs/a.md", 0o644, nil}}))
	testenv.Must(t, err)
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	testenv.Must(t, err)
	testenv.Must(t, fstest.TestFS(archive, "d/deltasqld.exe", "d/docs/a.md"))
	if got, err := fs.ReadFile(archive, "d/deltasqld.exe"); err != nil || string(got) != "MZ" || !archive.File[0].Modified.Equal(packedTime) {
		t.Errorf("got %q from %v, %v", got, archive.File[0].Modified, err)
	}
}

func TestRefusals(t *testing.T) {
	enterSmallModule(t)
	refused := func(cause, version string, wanted []string) {
		t.Helper()
		if err := release(version, wanted, "dist", io.Discard); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	refused(`"linux/386" is none of`, "", []string{"linux/amd64", "linux/386"})
	refused("not of the form", "1.0.0 -X main.other=1", linux)
	testenv.Must(t, errors.Join(os.Remove("lib/LICENSE.txt"), os.Remove("lib/used/COPYING")))
	refused("example.com/lib@v1.0.0 is linked in, but has no licence", "", linux)
}

func TestTheRepositoryAgrees(t *testing.T) {
	if version, err := source(testenv.Root()).version(); err != nil || !versionPattern.MatchString(version) {
		t.Errorf("the version is %q, %v", version, err)
	}
	if script := read(t, filepath.Join(testenv.Root(), ".ci", "run")); !bytes.Contains(script, []byte("GOFLAGS='"+goFlags+"'")) {
		t.Errorf(".ci/run must set GOFLAGS to %q, or it compiles everything twice", goFlags)
	}
}
