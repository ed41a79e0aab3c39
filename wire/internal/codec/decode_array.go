package codec

import (
	"bytes"
	"encoding/binary"
)

// splitTextArray returns the elements of {a,"b c",NULL}, with nil for NULL.
func splitTextArray(raw []byte) ([][]byte, error) {
	raw = bytes.TrimSpace(raw)
	if len(raw) < 2 || raw[0] != '{' || raw[len(raw)-1] != '}' {
		return nil, errSyntax
	}
	rest := bytes.TrimSpace(raw[1 : len(raw)-1])
	var elements [][]byte
	for more := len(rest) > 0; more; {
		element, after, err := cutArrayElement(rest)
		if err != nil {
			return nil, err
		}
		elements = append(elements, element)
		if rest, more = bytes.CutPrefix(after, []byte{','}); !more && len(rest) > 0 {
			return nil, errSyntax
		}
	}
	return elements, nil
}

func cutArrayElement(text []byte) (element, rest []byte, err error) {
	const space = " \t\n\r\v\f"
	text, inQuotes := bytes.CutPrefix(bytes.TrimLeft(text, space), []byte{'"'})
	element = []byte{}
	escaped := 0 // how much of the element ends with an escaped character, and so is not trimmed
	for ; len(text) > 0 && (inQuotes || text[0] != ','); text = text[1:] {
		switch c := text[0]; {
		case c == '\\' && len(text) > 1:
			text, escaped = text[1:], len(element)+1
		case c == '"' && inQuotes:
			return element, bytes.TrimLeft(text[1:], space), nil
		case c == '{' && !inQuotes:
			return nil, nil, errDimensions
		case !inQuotes && (c == '"' || c == '}' || c == '\\'):
			return nil, nil, errSyntax
		}
		element = append(element, text[0])
	}
	element = element[:max(escaped, len(bytes.TrimRight(element, space)))]
	if inQuotes || len(element) == 0 {
		return nil, nil, errSyntax
	}
	if escaped == 0 && bytes.EqualFold(element, []byte("NULL")) {
		element = nil
	}
	return element, text, nil
}

// splitBinaryArray reads what arrayBinaryEncoder writes.
func splitBinaryArray(raw []byte) ([][]byte, error) {
	const header, dimension = 12, 8
	if len(raw) < header {
		return nil, errSyntax
	}
	switch dimensions := binary.BigEndian.Uint32(raw); {
	case dimensions > 1:
		return nil, errDimensions
	case dimensions == 0 && len(raw) == header:
		return nil, nil
	case dimensions == 0 || len(raw) < header+dimension:
		return nil, errSyntax
	}
	var elements [][]byte
	for rest := raw[header+dimension:]; len(rest) > 0; {
		if len(rest) < 4 {
			return nil, errSyntax
		}
		size := int(int32(binary.BigEndian.Uint32(rest)))
		switch rest = rest[4:]; {
		case size == -1:
			elements = append(elements, nil)
		case size < 0 || size > len(rest):
			return nil, errSyntax
		default:
			elements, rest = append(elements, rest[:size]), rest[size:]
		}
	}
	if uint32(len(elements)) != binary.BigEndian.Uint32(raw[header:]) {
		return nil, errSyntax
	}
	return elements, nil
}
