package variant

import (
	"errors"
	"fmt"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/decimal"
	"github.com/deltasql/deltasql/types/jsondoc"
)

// maxKeyBytes bounds the keys of one variant, counted at each use, and so the size of its JSON.
const maxKeyBytes = 256 << 20

var (
	errMetadata = errors.New("the metadata of a variant is malformed")
	errValue    = errors.New("the value of a variant is malformed")
	errDepth    = fmt.Errorf("a variant is nested more than %d deep", jsondoc.MaxDepth)
)

// Check returns the variant that stored bytes hold, or says what is wrong with them.
func Check(value, metadata []byte) (Value, error) {
	keys, err := checkMetadata(metadata)
	if err != nil {
		return Value{}, err
	}
	v, c := Value{data: value, metadata: metadata}, checker{keys: keys, bytesLeft: len(value)}
	if err := c.check(v, 0); err != nil {
		return Value{}, err
	}
	return v, nil
}

func checkMetadata(metadata []byte) (keys int, err error) {
	if len(metadata) == 0 {
		return 0, errMetadata
	}
	if version := metadata[0] & 15; version != formatVersion {
		return 0, fmt.Errorf("a variant has the format version %d, and only version %d is known", version, formatVersion)
	}
	width := int(metadata[0]>>6) + 1
	if len(metadata) < 1+width {
		return 0, errMetadata
	}
	keys = readSize(metadata[1:], width)
	room := len(metadata) - 1 - (keys+2)*width
	if keys > 0 && room < 0 {
		return 0, errMetadata
	}
	for i, last := 0, 0; i <= keys && keys > 0; i++ {
		offset := readSize(metadata[1+(i+1)*width:], width)
		if offset < last || offset > room {
			return 0, errMetadata
		}
		last = offset
	}
	return keys, nil
}

type checker struct {
	keys, keyBytes int
	// bytesLeft runs out if parts overlap, with which a few bytes could spell an enormous value.
	bytesLeft int
}

func (c *checker) check(v Value, depth int) error {
	if len(v.data) == 0 {
		return errValue
	}
	switch id := v.header(); v.basic() {
	case basicObject, basicArray:
		return c.checkContainer(v, depth)
	case basicPrimitive:
		if id != idNull && v.Kind() == types.KindNull {
			return fmt.Errorf("a variant holds a value of the type number %d, which is not supported", id)
		}
		if len(v.data) <= primitives[id].size {
			return errValue
		}
		if v.Kind() == types.KindDecimal {
			if x, scale := v.storedDecimal(); scale > types.MaxPrecision || !decimal.Fits(x, types.MaxPrecision) {
				return errValue
			}
		}
	}
	if c.bytesLeft -= v.size(); c.bytesLeft < 0 || v.size() > len(v.data) {
		return errValue
	}
	return nil
}

func (c *checker) checkContainer(v Value, depth int) error {
	if depth == jsondoc.MaxDepth {
		return errDepth
	}
	if len(v.data) <= v.countSize() {
		return errValue
	}
	l := v.layout()
	if c.bytesLeft -= l.body; c.bytesLeft < 0 || l.body > len(v.data) || v.size() > len(v.data) {
		return errValue
	}
	body := v.data[l.body:v.size()]
	for i := range l.count {
		if l.idSize > 0 {
			id := l.id(v.data, i)
			if id >= c.keys {
				return errValue
			}
			if c.keyBytes += len(dictionaryKey(v.metadata, id)); c.keyBytes > maxKeyBytes {
				return errTooLarge
			}
		}
		offset := min(l.offset(v.data, i), len(body))
		if err := c.check(Value{data: body[offset:], metadata: v.metadata}, depth+1); err != nil {
			return err
		}
	}
	return nil
}
