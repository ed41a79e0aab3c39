package function

import (
	"encoding/binary"
	"math"
)

// xorShift draws the numbers that Spark does from the same seed.
type xorShift struct {
	state    uint64
	spare    float64
	hasSpare bool
}

func newXorShift(seed int64) *xorShift {
	bytes := binary.BigEndian.AppendUint64(nil, uint64(seed))
	low := murmur3(bytes, 0x3c074a61)
	return &xorShift{state: murmur3(bytes, low)<<32 | low}
}

func (r *xorShift) next(count int) uint64 {
	r.state ^= r.state << 21
	r.state ^= r.state >> 35
	r.state ^= r.state << 4
	return r.state & (1<<count - 1)
}

func (r *xorShift) uniform() float64 { return float64(r.next(26)<<27+r.next(27)) / (1 << 53) }

// normal is the polar method, which gives two numbers at a time.
func (r *xorShift) normal() float64 {
	if r.hasSpare = !r.hasSpare; !r.hasSpare {
		return r.spare
	}
	for {
		x, y := 2*r.uniform()-1, 2*r.uniform()-1
		if s := x*x + y*y; s > 0 && s < 1 {
			factor := math.Sqrt(-2 * math.Log(s) / s)
			r.spare = y * factor
			return x * factor
		}
	}
}

// twister is the Mersenne Twister, from which Spark draws the UUIDs of a seed.
type twister struct {
	state [624]uint32
	at    int
}

func newTwister(seed int64) *twister {
	t := &twister{}
	s, key := &t.state, [2]uint32{uint32(seed >> 32), uint32(seed)}
	s[0] = 19650218
	for i := 1; i < len(s); i++ {
		s[i] = 1812433253*(s[i-1]^s[i-1]>>30) + uint32(i)
	}
	for round, i := 0, 1; round < 2*len(s)-1; round++ {
		if spread := s[i-1] ^ s[i-1]>>30; round < len(s) {
			s[i] = s[i] ^ spread*1664525 + key[round%2] + uint32(round%2)
		} else {
			s[i] = s[i] ^ spread*1566083941 - uint32(i)
		}
		if i++; i == len(s) {
			s[0], i = s[i-1], 1
		}
	}
	s[0] = 1 << 31
	return t
}

func (t *twister) next() uint32 {
	s, i := &t.state, t.at
	t.at = (i + 1) % len(s)
	y := s[i]&(1<<31) | s[t.at]&^(1<<31)
	y = s[(i+397)%len(s)] ^ y>>1 ^ (y&1)*0x9908b0df
	s[i] = y
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}
