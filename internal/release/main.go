// Command release builds the archives that users download, and their checksums. It needs only Go, and
// the same sources and version of Go give the same bytes on any machine.
//
//	go run ./internal/release [--version 1.2.3] [--platform linux/amd64,...] [--out dist]
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const checksumsFile = "SHA256SUMS"

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

// A version goes into file names and the linker's arguments.
var versionPattern = regexp.MustCompile(`^\d+\.\d+\.\d+([-+][0-9A-Za-z.+-]+)?$`)

func main() {
	version := flag.String("version", "", "the version to stamp in, such as 1.2.3; if unset, the one in the sources")
	wanted := flag.String("platform", strings.Join(platforms, ","), "the platforms to build, with commas between")
	out := flag.String("out", "dist", "the `directory` for the archives and "+checksumsFile)
	if flag.Parse(); flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := release(*version, strings.Split(*wanted, ","), *out, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

// release builds the module that holds the working directory.
func release(version string, wanted []string, out string, progress io.Writer) error {
	for _, platform := range wanted {
		if !slices.Contains(platforms, platform) {
			return fmt.Errorf("the platform %q is none of %s", platform, strings.Join(platforms, ", "))
		}
	}
	source, err := findSource()
	if err == nil && version == "" {
		version, err = source.version()
	}
	if err != nil {
		return err
	}
	if version = strings.TrimPrefix(version, "v"); !versionPattern.MatchString(version) {
		return fmt.Errorf("the version %q is not of the form 1.2.3 or 1.2.3-rc.1", version)
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	// A run that fails must not leave an earlier one's checksums beside its archives.
	checksums := filepath.Join(out, checksumsFile)
	if err := os.Remove(checksums); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	var sums []byte
	for _, platform := range slices.Compact(slices.Sorted(slices.Values(wanted))) {
		system, arch, _ := strings.Cut(platform, "/")
		name, archive, err := target{source, system, arch}.archive(version)
		if err == nil {
			err = os.WriteFile(filepath.Join(out, name), archive, 0o666)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		_, _ = fmt.Fprintln(progress, filepath.Join(out, name))
	}
	return os.WriteFile(checksums, sums, 0o666)
}
