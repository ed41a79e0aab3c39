package main

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const licencesDir = "third-party"

var (
	licenceName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying)([-._].*)?$`)
	noticeName  = regexp.MustCompile(`(?i)^(notice|patents|copyright)(\.(txt|md))?$`)
)

// linkedPackages lists, for each package of another module, that module and its directory, and the package's own.
const linkedPackages = "{{if .Module}}{{if not .Module.Main}}{{.Module.Path}}@{{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}{{end}}"

// licences returns the terms of Go's library and of each linked module. A package may have its own, where
// it was copied from elsewhere, so every directory up to the module's counts.
func (t target) licences() ([]file, error) {
	listed, err := t.goCommand("list", "-deps", "-f", linkedPackages, program)
	if err != nil {
		return nil, err
	}
	goRoot, err := t.goCommand("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	found := map[string][]byte{}
	if _, err := gather(found, "go", goRoot); err != nil {
		return nil, err
	}
	for line := range strings.Lines(listed) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(fields) != 3 {
			continue
		}
		module, top := fields[0], fields[1]
		licensed := false
		for dir := fields[2]; top != "" && strings.HasPrefix(dir, top); dir = filepath.Dir(dir) {
			here, err := gather(found, module+filepath.ToSlash(dir[len(top):]), dir)
			if err != nil {
				return nil, err
			}
			licensed = licensed || here
		}
		if !licensed {
			return nil, fmt.Errorf("the module %s is linked in, but has no licence file", module)
		}
	}
	var files []file
	for _, name := range slices.Sorted(maps.Keys(found)) {
		files = append(files, file{path.Join(licencesDir, name), 0o644, found[name]})
	}
	return files, nil
}

// gather adds a directory's licences and notices under a name, and reports whether there was a licence.
func gather(found map[string][]byte, under, dir string) (licensed bool, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return false, err
	}
	for _, entry := range entries {
		isLicence := licenceName.MatchString(entry.Name()) && path.Ext(entry.Name()) != ".go"
		if entry.IsDir() || !isLicence && !noticeName.MatchString(entry.Name()) {
			continue
		}
		if found[under+"/"+entry.Name()], err = os.ReadFile(filepath.Join(dir, entry.Name())); err != nil {
			return false, err
		}
		licensed = licensed || isLicence
	}
	return licensed, nil
}
