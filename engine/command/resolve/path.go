package resolve

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
)

// A scheme has two letters or more, unlike a Windows drive.
var schemePattern = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]+):`)

// cutScheme tells a URL, even a mistyped one, from a relative path whose first name has a colon.
func cutScheme(path string) (scheme, rest string, isURL bool) {
	match := schemePattern.FindStringSubmatch(path)
	if match == nil {
		return "", "", false
	}
	scheme, rest = strings.ToLower(match[1]), path[len(match[0]):]
	return scheme, rest, scheme == "file" || object.Scheme(scheme) != "" || strings.HasPrefix(rest, "/") || object.IsURL(rest)
}

// Location makes a user's path absolute, clean and slash-separated. A relative one starts at the
// server's working directory. A URL gets its one spelling.
func Location(path string) (string, error) {
	if path == "" || strings.ContainsRune(path, 0) {
		return "", sqlerr.New("42K05", "INVALID_LOCATION", "A location cannot be empty or hold a NUL character.")
	}
	if scheme, rest, isURL := cutScheme(path); isURL {
		if scheme != "file" {
			return object.ParseURL(path)
		}
		if !strings.HasPrefix(rest, "/") {
			return "", sqlerr.New("42K05", "INVALID_LOCATION", "A file: location needs an absolute path, as in file:/data/orders.")
		}
		if host, hasHost := strings.CutPrefix(rest, "//"); hasHost {
			if rest = strings.TrimPrefix(host, "localhost"); !strings.HasPrefix(rest, "/") {
				return "", sqlerr.Unsupported("A file: location that names a host")
			}
		}
		if path = rest; filepath.VolumeName(rest[1:]) != "" {
			path = rest[1:]
		}
	} else if object.IsURL(path) {
		// As a relative path, a mistyped URL would put a table on this machine, and any secret into messages.
		return "", sqlerr.New("42K05", "INVALID_LOCATION", "The location looks like a URL, but what stands before its :// is no scheme.")
	}
	return LocalPath(path)
}

// LocalPath is Location for what can only be a path of this machine.
func LocalPath(path string) (string, error) {
	absolute, err := filepath.Abs(filepath.FromSlash(path))
	// Joining names to //server/share would fold its two slashes, and lead to the current drive.
	if len(filepath.VolumeName(absolute)) > len("C:") {
		return "", sqlerr.Unsupported("A Windows path without a drive letter").WithHint("Map the share to a drive.")
	}
	return filepath.ToSlash(absolute), err
}

// Path returns the object for delta.`path`, csv.`path` and the like, and nil for any other name. A path
// holds a slash or a dot, so a schema can still be called delta.
func Path(parts []string) (*Object, error) {
	if len(parts) == 3 && (strings.EqualFold(parts[0], "spark_catalog") || strings.EqualFold(parts[0], catalog.DefaultCatalog)) {
		parts = parts[1:]
	}
	if len(parts) != 2 || !strings.ContainsAny(parts[1], `/\.`) {
		return nil, nil
	}
	switch format := strings.ToLower(parts[0]); format {
	case "delta", "parquet", "csv", "json", "text":
		location, err := Location(parts[1])
		if err != nil {
			return nil, err
		}
		o := &Object{Name: catalog.Name{format, parts[1]}, Location: location}
		if format != "delta" {
			o.Files = &FileSource{Name: o.Name.Dotted(), Location: location, Format: format}
		}
		return o, nil
	case "avro", "binaryfile", "iceberg", "orc", "xml":
		if strings.ContainsAny(parts[1], `/\`) {
			return nil, sqlerr.Unsupported("The format %s", format)
		}
	}
	return nil, nil
}
