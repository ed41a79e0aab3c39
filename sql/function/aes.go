package function

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

func init() {
	const decryptUsage = "(bin, key[, mode[, padding[, aad]]])"
	params := []*types.Type{types.Binary, types.Binary, types.String, types.String, types.Binary}
	register("misc",
		entry{
			names: "aes_encrypt", usage: "(bin, key[, mode[, padding[, iv[, aad]]]])", minArgs: 2, maxArgs: 6,
			help: "Encrypts with AES in the mode GCM, which is the default, CBC or ECB, with a random iv unless one is given.",
			scalar: func(call *Call) (*Scalar, error) {
				bound, err := call.bind(types.Binary, rowwise(aesEncrypt), params...)
				if err == nil {
					bound.Volatile = !call.aesIsRepeatable()
				}
				return bound, err
			},
		},
		entry{
			names: "aes_decrypt", usage: decryptUsage, minArgs: 2, maxArgs: 5, help: "Decrypts what aes_encrypt gave.",
			scalar: signature(types.Binary, rowwise(aesDecrypt), params...),
		},
		entry{
			names: "try_aes_decrypt", usage: decryptUsage, minArgs: 2, maxArgs: 5, help: "Is aes_decrypt, with NULL in place of an error.",
			scalar: signature(types.Binary, rowwise(aesDecrypt).nullOnError(true), params...),
		},
	)
}

// aesIsRepeatable reports whether a call of aes_encrypt is sure to draw no iv.
func (call *Call) aesIsRepeatable() bool {
	if len(call.Args) < 3 {
		return false
	}
	if mode, _ := call.literalText(2); strings.EqualFold(mode, "ECB") {
		return true
	}
	if len(call.Args) < 5 {
		return false
	}
	iv, err := call.constant(4, types.Binary)
	return err == nil && (iv.IsNull(0) || iv.Str(0) != "")
}

// aesCipher is one worker's cipher, for the latest key and mode. No message here may show the key.
type aesCipher struct {
	key    string
	block  cipher.Block
	gcm    cipher.AEAD
	mode   string
	ivSize int
}

func aesOption(args []*vector.Vector, i, row int, standard string) string {
	if i < len(args) {
		return args[i].Str(row)
	}
	return standard
}

func (a *aesCipher) prepare(args []*vector.Vector, row int, aad string) error {
	mode, padding := aesOption(args, 2, row, "GCM"), aesOption(args, 3, row, "DEFAULT")
	is := func(name, usualPadding string) bool {
		a.mode = name
		return strings.EqualFold(mode, name) && (strings.EqualFold(padding, "DEFAULT") || strings.EqualFold(padding, usualPadding))
	}
	switch {
	case is("GCM", "NONE"):
		a.ivSize = 12
	case is("CBC", "PKCS"):
		a.ivSize = aes.BlockSize
	case is("ECB", "PKCS"):
		a.ivSize = 0
	default:
		return sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_FEATURE.AES_MODE",
			"The mode and padding of AES must be GCM with NONE, or CBC or ECB with PKCS. The padding may also be DEFAULT.")
	}
	if aad != "" && a.mode != "GCM" {
		return sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_FEATURE.AES_MODE_AAD", "AES-%s takes no additional authenticated data.", a.mode)
	}
	key := args[1].Str(row)
	if a.block != nil && a.key == key {
		return nil
	}
	block, err := aes.NewCipher(vector.AsBytes(key))
	if err != nil {
		return sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_PARAMETER_VALUE.AES_KEY_LENGTH", "An AES key has 16, 24 or 32 bytes, but this one has %d.", len(key))
	}
	a.key, a.block = strings.Clone(key), block
	a.gcm, err = cipher.NewGCM(block)
	return err
}

func aesEncrypt(c *Context, out *vector.Builder, args []*vector.Vector, row int) error {
	a, plain, iv, aad := scratchOf[aesCipher](c), args[0].Bytes(row), aesOption(args, 4, row, ""), aesOption(args, 5, row, "")
	switch err := a.prepare(args, row, aad); {
	case err != nil:
		return err
	case iv != "" && a.ivSize == 0:
		return sqlerr.New(sqlerr.FeatureNotSupported, "UNSUPPORTED_FEATURE.AES_MODE_IV", "AES-ECB takes no initialization vector.")
	case iv != "" && len(iv) != a.ivSize:
		return sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_PARAMETER_VALUE.AES_IV_LENGTH",
			"The initialization vector of AES-%s has %d bytes, but this one has %d.", a.mode, a.ivSize, len(iv))
	}
	out.Reserve(a.ivSize + len(plain) + aes.BlockSize)
	start := len(out.Data) + a.ivSize
	nonce := out.Data[len(out.Data):start]
	if out.Data = out.Data[:start]; copy(nonce, iv) == 0 {
		_, _ = rand.Read(nonce) // It never returns an error.
	}
	if a.mode == "GCM" {
		out.Data = a.gcm.Seal(out.Data, nonce, plain, vector.AsBytes(aad))
	} else {
		out.Data = append(out.Data, plain...)
		padding := aes.BlockSize - len(plain)%aes.BlockSize
		for range padding {
			out.Data = append(out.Data, byte(padding))
		}
		a.cryptBlocks(out.Data[start:], nonce, cipher.NewCBCEncrypter, a.block.Encrypt)
	}
	out.EndRow()
	return nil
}

func (a *aesCipher) cryptBlocks(data, iv []byte, chained func(cipher.Block, []byte) cipher.BlockMode, single func(dst, src []byte)) {
	if a.mode == "CBC" {
		chained(a.block, iv).CryptBlocks(data, data)
		return
	}
	for block := range slices.Chunk(data, aes.BlockSize) {
		single(block, block)
	}
}

var errAESDecryption = sqlerr.New(sqlerr.InvalidParameterValue, "INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR",
	"The value cannot be decrypted: it is damaged, or was encrypted with another key, mode or additional data.")

func aesDecrypt(c *Context, out *vector.Builder, args []*vector.Vector, row int) error {
	a, data, aad := scratchOf[aesCipher](c), args[0].Bytes(row), aesOption(args, 4, row, "")
	if err := a.prepare(args, row, aad); err != nil {
		return err
	}
	if len(data) < a.ivSize {
		return errAESDecryption
	}
	iv, data := data[:a.ivSize], data[a.ivSize:]
	out.Reserve(len(data))
	switch {
	case a.mode == "GCM":
		opened, err := a.gcm.Open(out.Data, iv, data, vector.AsBytes(aad))
		if err != nil {
			return errAESDecryption
		}
		out.Data = opened
	case len(data)%aes.BlockSize != 0:
		return errAESDecryption
	case len(data) > 0:
		all := append(out.Data, data...)
		a.cryptBlocks(all[len(out.Data):], iv, cipher.NewCBCDecrypter, a.block.Decrypt)
		padding := int(all[len(all)-1])
		if padding == 0 || padding > aes.BlockSize || bytes.Count(all[len(all)-padding:], all[len(all)-1:]) != padding {
			return errAESDecryption
		}
		out.Data = all[:len(all)-padding]
	}
	out.EndRow()
	return nil
}
