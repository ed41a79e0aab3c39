package object

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/deltasql/deltasql/sqlerr"
)

const azureScheme = "abfss"

var schemes = map[string]string{"s3": "s3", "s3a": "s3", "s3n": "s3", "gs": "gs", "abfs": azureScheme, azureScheme: azureScheme}

// Scheme returns the one spelling of a scheme that is served, or "".
func Scheme(given string) string { return schemes[strings.ToLower(given)] }

var (
	// A question mark that no name= follows is a wildcard.
	query         = regexp.MustCompile(`\?[^/]*=`)
	bucketName    = regexp.MustCompile(`^[a-z0-9]([a-z0-9._-]*[a-z0-9])?$`)
	containerName = regexp.MustCompile(`^[a-z0-9$][a-z0-9-]*@[a-z0-9-]+\.dfs(\.[a-z0-9-]+)+$`)
)

// Normalize gives the one spelling of a URL whose key is not percent-encoded, on which grants and
// comparisons of paths rest. It drops the keys that old Hadoop clients put before a bucket's name.
func Normalize(url string) string {
	root, rest := SplitURL(url)
	scheme, host, _ := strings.Cut(strings.ToLower(root), "://")
	switch scheme = schemes[scheme]; scheme {
	case "":
		return url
	case azureScheme:
		host = strings.Replace(host, ".blob.", ".dfs.", 1)
	default:
		host = host[strings.LastIndexByte(host, '@')+1:]
	}
	return Clean(scheme + "://" + host + rest)
}

// ParseURL checks and normalizes a URL that a user gave. No error repeats it, as it may hold a secret.
func ParseURL(text string) (string, error) {
	given, _, _ := strings.Cut(text, ":")
	scheme := Scheme(given)
	if scheme == "" {
		return "", unknownScheme(given)
	}
	root, rest := SplitURL(text)
	host := strings.TrimPrefix(root, given+"://")
	if strings.ContainsAny(host, ":?") || scheme != azureScheme && strings.Contains(host, "@") || query.MatchString(rest) {
		return "", invalidURL("A location cannot hold a user, a password, a port or a query.").
			WithHint("Credentials and endpoints come from the server's environment or its --storage-config.")
	}
	location := Normalize(text)
	return location, checkURL(location)
}

// checkURL takes a normalized URL.
func checkURL(location string) error {
	root, rest := SplitURL(location)
	scheme, host, _ := strings.Cut(root, "://")
	switch {
	case root == "":
		return invalidURL("A location in an object store has two slashes after its scheme, as in s3://bucket/path.")
	case schemes[scheme] == "":
		return unknownScheme(scheme)
	case scheme == azureScheme && !containerName.MatchString(host):
		return invalidURL("A location in Azure has the form abfss://container@account.dfs.core.windows.net/path.")
	case scheme == azureScheme && strings.Contains(rest, `\`):
		return invalidURL("A location in Azure cannot hold a backslash, which the service would take for a slash.")
	case scheme != azureScheme && !bucketName.MatchString(host):
		return invalidURL("The location must begin with a bucket's name, which has only letters, digits, dots, hyphens and underscores.")
	case !utf8.ValidString(rest) || strings.ContainsRune(rest, 0):
		return invalidURL("A location in an object store must be UTF-8 text without NUL characters.")
	}
	return nil
}

func invalidURL(message string) *sqlerr.Error {
	return sqlerr.New("42K05", "INVALID_LOCATION", "%s", message)
}

func unknownScheme(scheme string) error {
	return sqlerr.Unsupported("A location with the scheme %s:", scheme).WithHint("Use a local path, s3://, abfss:// or gs://.")
}
