package cloud

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object"
)

const (
	schemeS3     = "s3"
	schemeAzure  = "abfss"
	schemeGoogle = "gs"
)

// location is a URL whose parts are safe to put in a request and in a message.
type location struct {
	scheme string
	// name is the bucket's or the container's.
	name string
	// host is Azure's alone.
	host string
	// key has no slash at either end, and is empty for the bucket itself.
	key string
}

const maxBucketName = 255

var (
	bucketName = regexp.MustCompile(`^[a-z0-9$]([a-z0-9._-]*[a-z0-9])?$`)
	hostName   = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*(\.[a-z0-9][a-z0-9-]*)+$`)
	signedURL  = regexp.MustCompile(`(?i)[?&](sig|signature|x-amz-signature|x-amz-security-token|x-goog-signature)=`)
)

func parseLocation(path string) (location, error) {
	at, err := parsePrefix(path)
	switch {
	case err != nil || at.name != "":
		return at, err
	case at.scheme == schemeAzure:
		return at, badLocation("An Azure location has the form abfss://container@account.dfs.core.windows.net/path.")
	}
	return at, badLocation("The location %s:// names no bucket.", at.scheme)
}

// parsePrefix also accepts a location without a bucket. It repeats no text that could be a secret.
func parsePrefix(path string) (location, error) {
	scheme, rest, isURL := strings.Cut(path, "://")
	at := location{scheme: object.Scheme(scheme)}
	if !isURL || at.scheme == "" {
		return at, badLocation("A location in an object store begins with s3://, abfss:// or gs://.")
	}
	authority, key, _ := strings.Cut(rest, "/")
	// The configuration's locations must be spelled as object.Normalize spells those of statements.
	authority = strings.ToLower(authority)
	at.name, at.key = authority, strings.TrimRight(key, "/")
	if at.scheme == schemeAzure {
		var hasContainer bool
		if at.name, at.host, hasContainer = strings.Cut(authority, "@"); !hasContainer {
			at.name, at.host = "", authority
		}
		at.host = strings.Replace(at.host, ".blob.", ".dfs.", 1)
	}
	switch {
	case strings.ContainsAny(at.name+at.host, ":@") || signedURL.MatchString(rest):
		return at, badLocation("A location cannot hold credentials, a signature or a port. Give them in the storage configuration.")
	case at.scheme == schemeAzure && !hostName.MatchString(at.host):
		return at, badLocation("An Azure location has the form abfss://container@account.dfs.core.windows.net/path.")
	case at.name == "" && at.key != "":
		return at, badLocation("The location %s names no bucket or container.", path)
	case at.name != "" && (!bucketName.MatchString(at.name) || len(at.name) > maxBucketName || strings.Contains(at.name, "..")):
		return at, badLocation("%q is not a valid name for a bucket or container.", at.name)
	case !utf8.ValidString(at.key):
		return at, badLocation("The location %q is not valid UTF-8.", path)
	case at.scheme == schemeAzure && strings.Contains(at.key, `\`):
		return at, badLocation("The location %s has a backslash, which Azure would read as a slash.", path)
	}
	// A server or a proxy may resolve these, and so reach a key that was never checked.
	for name := range strings.SplitSeq(at.key, "/") {
		if at.key != "" && !isName(name) {
			return at, badLocation(`The location %s has an empty, "." or ".." part.`, path)
		}
	}
	return at, nil
}

func isName(name string) bool { return name != "" && name != "." && name != ".." }

func badLocation(format string, args ...any) error {
	return sqlerr.New("42K05", "INVALID_LOCATION", format, args...)
}

func (l location) String() string {
	authority := l.name
	if l.host != "" {
		authority = strings.TrimPrefix(l.name+"@"+l.host, "@")
	}
	if l.key == "" {
		return l.scheme + "://" + authority
	}
	return l.scheme + "://" + authority + "/" + l.key
}

// prefix begins every key under l.
func (l location) prefix() string {
	if l.key == "" {
		return ""
	}
	return l.key + "/"
}

// split returns the prefix of l's directory, and l's name in it.
func (l location) split() (prefix, name string) {
	cut := strings.LastIndexByte(l.key, '/') + 1
	return l.key[:cut], l.key[cut:]
}

func (l location) contains(other location) bool {
	return l.scheme == other.scheme && l.host == other.host && (l.name == "" || l.name == other.name) &&
		strings.HasPrefix(other.prefix(), l.prefix())
}
