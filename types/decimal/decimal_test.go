package decimal

import (
	"errors"
	"math/big"
	"math/rand"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/decimal128"
)

func bigPow(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// randomNum favours the runs of ones and zeros on which long division guesses wrong.
func randomNum(r *rand.Rand) (Num, int, *big.Rat) {
	n := new(big.Int).Rand(r, bigPow(1+r.Intn(38)))
	if r.Intn(3) == 0 {
		n.Lsh(big.NewInt(1), uint(r.Intn(126))).Add(n, big.NewInt(int64(r.Intn(3)-1)))
	}
	if r.Intn(2) == 0 {
		n.Neg(n)
	}
	scale := r.Intn(39)
	return decimal128.FromBigInt(n), scale, new(big.Rat).SetFrac(n, bigPow(scale))
}

func TestArithmeticMatchesBig(t *testing.T) {
	r := rand.New(rand.NewSource(1))
	for range 20000 {
		x, xScale, a := randomNum(r)
		y, yScale, b := randomNum(r)
		scale := r.Intn(39)
		check := func(op string, exact *big.Rat) func(Num, bool) {
			return func(got Num, ok bool) {
				// FloatString rounds halves away from zero.
				want, _ := new(big.Int).SetString(strings.Replace(exact.FloatString(scale), ".", "", 1), 10)
				if fits := want.CmpAbs(bigPow(38)) < 0; ok != fits || ok && got.BigInt().Cmp(want) != 0 {
					t.Fatalf("%v %s %v at scale %d = %v, %v; want %v", a, op, b, scale, got.BigInt(), ok, want)
				}
			}
		}
		check("+", new(big.Rat).Add(a, b))(Add(x, xScale, y, yScale, scale))
		check("*", new(big.Rat).Mul(a, b))(Mul(x, xScale, y, yScale, scale))
		check("rescale", a)(Rescale(x, xScale, scale))
		text := string(Append(nil, x, xScale))
		parsed, err := Parse(text, 38, scale)
		check("parse", a)(parsed, err == nil)
		if want, _ := a.Float64(); text != a.FloatString(xScale) || ToFloat(x, xScale, 64) != want {
			t.Fatalf("%v is written %s and converts to %v", a, text, ToFloat(x, xScale, 64))
		}
		if b.Sign() == 0 {
			continue
		}
		ratio := new(big.Rat).Quo(a, b)
		check("/", ratio)(Div(x, xScale, y, yScale, scale))
		whole := new(big.Rat).SetInt(new(big.Int).Quo(ratio.Num(), ratio.Denom()))
		scale = 0
		check("div", whole)(Quo(x, xScale, y, yScale))
		scale = max(xScale, yScale)
		check("%", new(big.Rat).Sub(a, whole.Mul(whole, b)))(Rem(x, xScale, y, yScale), true)
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]any{
		" +1.005 ": "1.01", "-.5e1": "-5.00", "5e-3": "0.01", "4e-3": "0.00", "1e-99999999999": "0.00", "0e999": "0.00", "7.": "7.00",
		"999.995": ErrOverflow, "1e99999999999": ErrOverflow, "": errSyntax, ".": errSyntax, "1e": errSyntax, "1 2": errSyntax,
	} {
		x, err := Parse(text, 5, 2)
		if wantErr, _ := want.(error); !errors.Is(err, wantErr) || err == nil && string(Append(nil, x, 2)) != want {
			t.Errorf("Parse(%q) = %s, %v; want %v", text, Append(nil, x, 2), err, want)
		}
	}
}

func TestArithmeticDoesNotAllocate(t *testing.T) {
	x, y := Pow10(37).Sub(decimal128.FromI64(7)), Pow10(25).Add(decimal128.FromI64(3))
	if n := testing.AllocsPerRun(10, func() {
		Mul(x, 20, y, 20, 6)
		Div(x, 10, y, 10, 20)
		Rescale(x, 30, 2)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
