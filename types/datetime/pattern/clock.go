package pattern

import (
	"time"

	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
)

// Clock reads and writes times by the options dateFormat, timestampFormat and timestampNTZFormat.
type Clock struct {
	Zone *time.Location
	// Patterns go by kind, from DATE on. Without one, text is read as a cast reads it.
	Patterns [3]*Pattern
	// Fallback also reads that way what a pattern refuses.
	Fallback bool
}

// Parse reads a date, a timestamp or an ANSI interval, as the integer that a vector of t holds.
func (c *Clock) Parse(t *types.Type, text string) (int64, bool) {
	if t.IsInterval() {
		x, _, err := datetime.ParseInterval(text, t)
		return int64(x.Months) + x.Micros, err == nil
	}
	if p := c.Patterns[t.Kind-types.KindDate]; p != nil {
		if x, ok := c.parseWith(p, t, text); ok || !c.Fallback || t.Kind == types.KindTimestampNTZ {
			return x, ok
		}
	}
	x, ok := datetime.Parse(t, text, c.Zone)
	if ok && t.Kind == types.KindTimestampNTZ {
		// Text that names a zone is refused. Only such text is the same instant in any two zones.
		here, _ := datetime.ParseTimestamp(text, time.UTC)
		there, _ := datetime.ParseTimestamp(text, otherZone)
		ok = here != there
	}
	return x, ok
}

var otherZone = time.FixedZone("+01:00", 3600)

func (c *Clock) parseWith(p *Pattern, t *types.Type, text string) (int64, bool) {
	switch t.Kind {
	case types.KindDate:
		local, ok := p.ParseLocal(text)
		days, _ := datetime.Split(local)
		return int64(days), ok
	case types.KindTimestamp:
		return p.Parse(text, c.Zone)
	}
	return p.ParseLocal(text)
}

// Append is the inverse of Parse. It needs all the patterns.
func (c *Clock) Append(dst []byte, t *types.Type, x int64) []byte {
	switch t.Kind {
	case types.KindDate:
		if micros, ok := datetime.Join(int32(x), 0); ok {
			return c.Patterns[0].Append(dst, micros, time.UTC)
		}
		return datetime.AppendDate(dst, int32(x))
	case types.KindTimestamp:
		return c.Patterns[1].Append(dst, x, c.Zone)
	case types.KindTimestampNTZ:
		return c.Patterns[2].Append(dst, x, time.UTC)
	}
	return datetime.AppendInterval(dst, x, t)
}
