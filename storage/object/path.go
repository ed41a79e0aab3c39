package object

import (
	"path"
	"strings"
)

// IsURL reports whether a location lies in an object store, and not on this machine.
func IsURL(location string) bool {
	root, _ := SplitURL(location)
	return root != ""
}

// SplitURL cuts s3://bucket/a/b into s3://bucket and /a/b. A local path has no root, and is all rest.
func SplitURL(location string) (root, rest string) {
	// A scheme has two letters or more, unlike a Windows drive.
	slash := strings.IndexByte(location, '/')
	if slash < len("s3:") || !strings.HasPrefix(location[slash-1:], "://") {
		return "", location
	}
	if end := strings.IndexByte(location[slash+2:], '/'); end >= 0 {
		return location[:slash+2+end], location[slash+2+end:]
	}
	return location, ""
}

// Clean is path.Clean for locations. Nothing leads out of a bucket, whose own location ends in no slash.
func Clean(location string) string {
	root, rest := SplitURL(location)
	if root == "" {
		return path.Clean(location)
	}
	switch clean := path.Clean(rest); clean {
	case ".", "/":
		return root
	case rest:
		return location
	default:
		return root + clean
	}
}

// Join is path.Join for a location and names below it.
func Join(location string, names ...string) string {
	if !IsURL(location) {
		return path.Join(append([]string{location}, names...)...)
	}
	return Clean(location + "/" + strings.Join(names, "/"))
}

// Dir is path.Dir for locations. A bucket or a drive is its own parent, as / is.
func Dir(location string) string {
	if isDrive(location) {
		return location
	}
	root, rest := SplitURL(location)
	if root == "" {
		return path.Dir(location)
	}
	return Clean(root + path.Dir("/"+rest))
}

// Within reports whether a clean location is dir or lies below it.
func Within(location, dir string) bool {
	return strings.HasPrefix(location+"/", strings.TrimSuffix(dir, "/")+"/")
}
