package function

import (
	"encoding/base64"
	"strings"
	"unicode"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	register("string",
		entry{
			names: "base64", usage: "(bin)", help: "Writes a binary value in base 64, in lines of 76 characters.", minArgs: 1, maxArgs: 1,
			scalar: signature(types.String, text1(appendBase64), types.Binary),
		},
		entry{
			names: "unbase64", usage: "(str)", help: "Reads base 64, skipping characters that are no part of it.", minArgs: 1, maxArgs: 1,
			scalar: signature(types.Binary, text1(appendFromBase64), types.String),
		},
		entry{
			names: "to_binary", usage: "(str[, format])", minArgs: 1, maxArgs: 2, scalar: bindToBinary,
			help: "Reads str in the format 'hex', which is the default, 'base64' or 'utf-8'.",
		},
		entry{
			names: "try_to_binary", usage: "(str[, format])", minArgs: 1, maxArgs: 2, scalar: bindToBinary,
			help: "Is to_binary, with NULL in place of an error.",
		},
	)
	register("math",
		entry{
			names: "hex", usage: "(expr)", help: "Writes an integer, or the bytes of a string or binary value, in hexadecimal.", minArgs: 1, maxArgs: 1,
			scalar: func(call *Call) (*Scalar, error) {
				t, err := call.oneOf(0, types.BigInt, types.Binary, types.String)
				if err != nil || t.Kind != types.KindBigInt {
					return text1(appendHex).scalar(types.String, t), err
				}
				return text1(func(dst []byte, n int64) ([]byte, error) {
					return appendInBase(dst, uint64(n), 16), nil
				}).infallible().scalar(types.String, t), nil
			},
		},
		entry{
			names: "unhex", usage: "(str)", help: "Reads hexadecimal as bytes, or gives NULL if str is something else.", minArgs: 1, maxArgs: 1,
			scalar: signature(types.Binary, text1(appendFromHex).nullOnError(true), types.String),
		},
	)
}

const upperDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"

// digitValue is the value of a digit in a base of up to 36, or 36 if b is none.
func digitValue(b byte) int {
	switch {
	case b-'0' < 10:
		return int(b - '0')
	case b|0x20-'a' < 26:
		return int(b|0x20-'a') + 10
	}
	return len(upperDigits)
}

func malformedBinary(s, format string) error {
	return sqlerr.New(sqlerr.InvalidText, "CONVERSION_INVALID_INPUT", "The text '%.200s' is not valid %s.", s, format).
		WithHint("try_to_binary gives NULL instead.")
}

func appendHex(dst []byte, s string) ([]byte, error) {
	if err := checkRoom(dst, 2*len(s)); err != nil {
		return nil, err
	}
	for i := range len(s) {
		dst = append(dst, upperDigits[s[i]>>4], upperDigits[s[i]&15])
	}
	return dst, nil
}

func appendFromHex(dst []byte, s string) ([]byte, error) {
	pair := 0
	for i := range len(s) {
		digit := digitValue(s[i])
		if digit >= 16 {
			return nil, malformedBinary(s, "hexadecimal")
		}
		if pair = pair<<4 | digit; (len(s)-i)%2 == 1 {
			dst, pair = append(dst, byte(pair)), 0
		}
	}
	return dst, nil
}

func appendBase64(dst []byte, s string) ([]byte, error) {
	const bytesPerLine, lineSize = 57, 78
	if err := checkRoom(dst, (len(s)/bytesPerLine+1)*lineSize); err != nil {
		return nil, err
	}
	for ; len(s) > bytesPerLine; s = s[bytesPerLine:] {
		dst = append(base64.StdEncoding.AppendEncode(dst, vector.AsBytes(s[:bytesPerLine])), "\r\n"...)
	}
	return base64.StdEncoding.AppendEncode(dst, vector.AsBytes(s)), nil
}

func isBase64Digit(r rune) bool {
	return r == '+' || r == '/' || r <= unicode.MaxASCII && digitValue(byte(r)) < len(upperDigits)
}

func appendFromBase64(dst []byte, s string) ([]byte, error) {
	digits, rest, padded := strings.Cut(s, "=")
	digits = strings.Map(func(r rune) rune {
		if isBase64Digit(r) {
			return r
		}
		return -1
	}, digits)
	dst, err := base64.RawStdEncoding.AppendDecode(dst, vector.AsBytes(digits))
	if tail := len(digits) % 4; err != nil || padded && (tail == 0 || tail == 2 && !strings.HasPrefix(rest, "=") || strings.ContainsFunc(rest, isBase64Digit)) {
		return nil, malformedBinary(s, "base 64")
	}
	return dst, nil
}

// appendFromStrictBase64 skips only white space.
func appendFromStrictBase64(dst []byte, s string) ([]byte, error) {
	digits, count := strings.TrimSuffix(strings.TrimSuffix(s, "="), "="), 0
	for _, r := range digits {
		if isBase64Digit(r) {
			count++
		} else if !unicode.IsSpace(r) {
			return nil, malformedBinary(s, "base 64")
		}
	}
	if padding := len(s) - len(digits); padding > 0 && (count+padding)%4 != 0 {
		return nil, malformedBinary(s, "base 64")
	}
	return appendFromBase64(dst, s)
}

func bindToBinary(call *Call) (*Scalar, error) {
	format, try := "hex", call.Name == "try_to_binary"
	if len(call.Args) == 2 {
		v, err := call.constantText(1, format)
		if err != nil {
			return nil, err
		}
		if v.IsNull(0) {
			return call.bind(types.Binary, alwaysNull(), types.String)
		}
		format = v.Str(0)
	}
	b := alwaysNull()
	switch strings.ToLower(format) {
	case "hex":
		b = text1(appendFromHex)
	case "base64":
		b = text1(appendFromStrictBase64)
	case "utf-8", "utf8":
		b = passThrough()
	default:
		if !try {
			return nil, call.mismatch("INVALID_ARG_VALUE", "the format must be 'hex', 'base64' or 'utf-8', but it is '%.200s'", format)
		}
	}
	return call.bind(types.Binary, b.nullOnError(try), types.String)
}
