package object

import (
	"path"
	"path/filepath"
)

// WithoutLinks follows the symbolic links in as much of a path as exists.
func WithoutLinks(name string) string {
	if IsURL(name) {
		return name
	}
	if resolved, err := filepath.EvalSymlinks(filepath.FromSlash(name)); err == nil {
		return filepath.ToSlash(resolved)
	}
	if parent := Dir(name); parent != name {
		return Join(WithoutLinks(parent), path.Base(name))
	}
	return name
}
