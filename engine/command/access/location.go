package access

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/storage/object"
)

// RealPath follows the links in an absolute path, whose end need not exist. It returns "", which
// lies within nothing, if it cannot tell where the path leads.
func RealPath(location string) string {
	if object.IsURL(location) {
		if slices.Contains(strings.Split(location, "/"), "..") {
			return ""
		}
		return object.Normalize(location)
	}
	native := filepath.FromSlash(location)
	if !filepath.IsAbs(native) || slices.Contains(strings.Split(native, string(filepath.Separator)), "..") {
		return ""
	}
	for rest := ""; ; {
		resolved, err := filepath.EvalSymlinks(native)
		if err == nil {
			return filepath.ToSlash(filepath.Join(resolved, rest))
		}
		// What exists and cannot be followed is a broken link, or a loop.
		_, err = os.Lstat(native)
		if err == nil || errors.Is(err, fs.ErrPermission) || filepath.Dir(native) == native {
			return ""
		}
		native, rest = filepath.Dir(native), filepath.Join(filepath.Base(native), rest)
	}
}

// Within is object.Within for what RealPath returns: "" neither lies within anything nor holds anything.
func Within(location, dir string) bool {
	return dir != "" && location != "" && object.Within(location, dir)
}

// Reserved lists the server's own files and directories, which no grant on a location reaches.
type Reserved []string

// Reserve resolves the paths, which may be relative.
func Reserve(paths ...string) (r Reserved) {
	for _, given := range paths {
		if object.IsURL(given) {
			r = append(r, RealPath(given))
		} else if absolute, err := filepath.Abs(given); err == nil && given != "" {
			r = append(r, RealPath(filepath.ToSlash(absolute)))
		}
	}
	return r
}

// Holds ignores case, as some file systems do, and dots at the end of a name, as Windows and Azure do.
func (r Reserved) Holds(resolved string) bool {
	resolved = loosely(resolved)
	return slices.ContainsFunc(r, func(dir string) bool { return Within(resolved, loosely(dir)) })
}

func loosely(location string) string {
	for strings.Contains(location, "./") {
		location = strings.ReplaceAll(location, "./", "/")
	}
	return strings.ToLower(strings.TrimRight(location, "."))
}

// at returns the privileges on a path that holds no links.
func (r *Rights) at(resolved string, reserved Reserved) (p Privilege) {
	if r.Admin {
		return Grantable(KindLocation)
	}
	if reserved.Holds(resolved) {
		return 0
	}
	for dir, grants := range r.accounts.Locations {
		if Within(resolved, dir) {
			p |= r.granted(grants)
		}
	}
	return p
}

// RequireAt fails unless the principal holds one of the privileges on a location. The error names the first.
func (r *Rights) RequireAt(location string, reserved Reserved, oneOf Privilege) error {
	if r.Admin || r.at(RealPath(location), reserved)&oneOf != 0 {
		return nil
	}
	return r.lacks(oneOf&-oneOf, "location", object.Clean(location))
}

// RequireRegistrar fails if whoever registered an external table could no longer do at its location
// what is needed. So a table never gives more than the grant with which it was made.
func RequireRegistrar(ctx context.Context, names *catalog.Tx, reserved Reserved, table *catalog.Entry, writes bool) error {
	if table.Kind != catalog.KindExternal || table.Registrar == "" {
		return nil
	}
	accounts, err := names.Accounts(ctx)
	if err != nil {
		return err
	}
	needed := ReadFiles
	if writes {
		needed = WriteFiles
	}
	return Of(accounts, table.Registrar).RequireAt(table.Location, reserved, needed|CreateExternalTable)
}
