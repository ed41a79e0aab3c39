package delta

import (
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
)

const typeChangesKey = "delta.typeChanges"

// Widens reports whether the protocol lets values stored as one scalar type be read as another.
func Widens(from, to *types.Type) bool {
	switch {
	case from.Unbounded().Equal(to.Unbounded()), from.Kind == types.KindNull:
		return true
	case to.IsInteger():
		return from.IsInteger() && from.Kind < to.Kind
	case to.Kind == types.KindDouble:
		return from.Kind == types.KindFloat || from.IsInteger() && from.Kind != types.KindBigInt
	case to.Kind == types.KindTimestampNTZ:
		return from.Kind == types.KindDate
	case to.Kind != types.KindDecimal:
		return false
	case from.Kind == types.KindBigInt:
		return to.Precision-to.Scale >= 20
	case from.IsInteger():
		return to.Precision-to.Scale >= 10
	}
	return from.Kind == types.KindDecimal && to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
}

// checkTypeChanges refuses a table whose older files hold a type that cannot be widened.
func (s *Snapshot) checkTypeChanges() error {
	change := s.findTypeChange(func(from, to *types.Type) bool { return !Widens(from, to) })
	if change == nil {
		return nil
	}
	return sqlerr.New("0AKDC", "DELTA_UNSUPPORTED_TYPE_CHANGE_IN_SCHEMA",
		"The table at %s cannot be read, because the type of %s was changed from %v to %v, which is not a supported widening.",
		s.location, types.Quote(change.field), change.from, change.to)
}

// typeChange has its types as the schema spells them.
type typeChange struct {
	field    string
	from, to any
}

// findTypeChange returns the first recorded change that matches or names an unknown type, or nil.
func (s *Snapshot) findTypeChange(matches func(from, to *types.Type) bool) *typeChange {
	for f := range structFields(s.fields) {
		changes, _ := f.Metadata[typeChangesKey].([]any)
		for _, item := range changes {
			change, _ := item.(map[string]any)
			from, fromErr := parseType(change["fromType"])
			to, toErr := parseType(change["toType"])
			if fromErr != nil || toErr != nil || matches(from, to) {
				return &typeChange{f.Name, change["fromType"], change["toType"]}
			}
		}
	}
	return nil
}

// mayHoldFloats reports whether some files may store a DOUBLE column as FLOAT.
func (s *Snapshot) mayHoldFloats(f types.Field) bool {
	return f.Metadata[typeChangesKey] != nil ||
		slices.ContainsFunc(s.protocol.ReaderFeatures, func(name string) bool { return strings.HasPrefix(name, "typeWidening") })
}

// widenedFloatBound covers both readings of a number: the FLOAT 0.1 is more than the DOUBLE 0.1.
func widenedFloatBound(text string, upper bool) (float64, bool) {
	wide, err := strconv.ParseFloat(text, 64)
	narrow, narrowErr := strconv.ParseFloat(text, 32)
	switch {
	case narrowErr != nil:
		return wide, err == nil
	case upper:
		return max(wide, narrow), true
	}
	return min(wide, narrow), true
}
