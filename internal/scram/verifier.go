// Package scram is the server's side of SCRAM-SHA-256 (RFC 5802 and 7677), as PostgreSQL's clients speak it.
package scram

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Mechanism is the name under which clients know the method.
const Mechanism = "SCRAM-SHA-256"

// These are PostgreSQL's, so that a verifier which a client made looks like any other.
const (
	iterations = 4096
	saltSize   = 16
)

// Verifier can check a password, and cannot be used in its place.
type Verifier struct {
	iterations                 int
	salt, storedKey, serverKey []byte
}

// New returns a verifier of password, with a fresh salt.
func New(password string) (Verifier, error) {
	salt := make([]byte, saltSize)
	_, _ = rand.Read(salt) // it never fails
	return derive(password, salt, iterations)
}

func derive(password string, salt []byte, iterations int) (Verifier, error) {
	salted, err := pbkdf2.Key(sha256.New, prepare(password), salt, iterations, sha256.Size)
	stored := sha256.Sum256(sign(salted, "Client Key"))
	return Verifier{iterations, salt, stored[:], sign(salted, "Server Key")}, err
}

// maxIterations bounds the work that a verifier which a client made can ask of Matches.
const maxIterations = 1 << 20

// Matches checks a password that came as it is, as from a web page.
func (v Verifier) Matches(password string) bool {
	if v.iterations > maxIterations {
		return false
	}
	derived, err := derive(password, v.salt, v.iterations)
	return err == nil && hmac.Equal(derived.storedKey, v.storedKey)
}

// Decoy stands in for a user who cannot log in. No password matches it, and its salt is the same each time.
func Decoy(secret, user string) Verifier {
	return Verifier{iterations: iterations, salt: sign([]byte(secret), user)[:saltSize]}
}

var verifierPattern = regexp.MustCompile(`^` + Mechanism + `\$([1-9]\d{0,8}):([^$:]+)\$([^$:]+):([^$:]+)$`)

// Parse reads what String wrote, which is also PostgreSQL's form.
func Parse(text string) (v Verifier, ok bool) {
	match := verifierPattern.FindStringSubmatch(text)
	if match == nil {
		return v, false
	}
	v.iterations, _ = strconv.Atoi(match[1])
	for i, part := range []*[]byte{&v.salt, &v.storedKey, &v.serverKey} {
		var err error
		if *part, err = base64.StdEncoding.DecodeString(match[i+2]); err != nil {
			return Verifier{}, false
		}
	}
	return v, len(v.storedKey) == sha256.Size && len(v.serverKey) == sha256.Size
}

// String is the form to store.
func (v Verifier) String() string {
	return fmt.Sprintf("%s$%d:%s$%s:%s", Mechanism, v.iterations, encode(v.salt), encode(v.storedKey), encode(v.serverKey))
}

func encode(b []byte) string { return base64.StdEncoding.EncodeToString(b) }

func sign(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// prepare normalizes a password as SASLprep does. Like libpq, it leaves one with forbidden characters as it is.
func prepare(password string) string {
	prepared := norm.NFKC.String(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Zs, r), r == 0x200b:
			return ' '
		case r == 0xad, r == 0x34f, r == 0x1806, r >= 0x180b && r <= 0x180d, r == 0x200c, r == 0x200d, r == 0x2060, r >= 0xfe00 && r <= 0xfe0f, r == 0xfeff:
			return -1
		}
		return r
	}, password))
	if !utf8.ValidString(password) || prepared == "" || strings.ContainsFunc(prepared, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return password
	}
	return prepared
}
