package pattern

import (
	"strings"
	"time"

	"github.com/deltasql/deltasql/types/datetime"
)

type field uint8

const (
	fieldEra field = iota
	fieldYear
	fieldMonth
	fieldDay
	fieldDayOfYear
	fieldHalfDay
	fieldHourOfHalfDay
	fieldHour
	fieldMinute
	fieldSecond
	fieldNanos
	fieldOffset
	// Only templates have the fields from here on.
	fieldWeekday
	fieldISOYear
	fieldISOWeek
	fieldJulianDay
	fieldSecondOfDay
	fieldOffsetSign
	fieldIgnored
	fieldUnsupported
	fieldCount
)

// reading is the text that is left, and the fields found so far.
type reading struct {
	rest   string
	values [fieldCount]int
	found  uint32
	zone   *time.Location
}

// Parse reads the whole text as an instant, in the zone that it names or else in the given one.
// Fields that the pattern lacks are those of 1970-01-01 00:00:00.
func (p *Pattern) Parse(text string, zone *time.Location) (micros int64, ok bool) {
	r := reading{rest: text}
	local, ok := p.readLocal(&r)
	return r.instant(local, zone), ok
}

// ParseLocal reads a timestamp with no zone. It ignores a zone in the text.
func (p *Pattern) ParseLocal(text string) (local int64, ok bool) {
	return p.readLocal(&reading{rest: text})
}

func (p *Pattern) readLocal(r *reading) (int64, bool) {
	if !p.read(r, 0, len(p.items)) || r.rest != "" {
		return 0, false
	}
	return r.local()
}

func (p *Pattern) read(r *reading, from, to int) bool {
	for i := from; i < to; i++ {
		it := &p.items[i]
		if it.letter == '[' {
			if before := *r; !p.read(r, i+1, it.end) {
				*r = before
			}
			i = it.end
		} else if !r.item(it) {
			return false
		}
	}
	return true
}

var numberFields = [128]field{
	'y': fieldYear, 'M': fieldMonth, 'L': fieldMonth, 'd': fieldDay, 'D': fieldDayOfYear, 'H': fieldHour, 'k': fieldHour,
	'h': fieldHourOfHalfDay, 'K': fieldHourOfHalfDay, 'm': fieldMinute, 's': fieldSecond, 'S': fieldNanos,
}

func (r *reading) item(it *item) bool {
	switch it.letter {
	case 0:
		return r.take(it.text)
	case 'G':
		return r.name(fieldEra, byLength(it.count, shortEras, longEras), 0)
	case 'a':
		return r.name(fieldHalfDay, halfDays, 0)
	case 'V', 'z':
		return r.namedZone(it)
	case 'O', 'X', 'x', 'Z':
		style, zulu := it.offsetStyle()
		if style == 0 {
			return r.gmtOffset(it.count == 4)
		}
		return r.offset(style, zulu)
	case 'M', 'L':
		if it.count > 2 {
			return r.name(fieldMonth, byLength(it.count, shortMonths, monthNames), 1)
		}
	}
	return r.numberItem(it)
}

func (r *reading) numberItem(it *item) bool {
	least, most := it.digits()
	fullYear := it.letter == 'y' && it.count != 2
	minus := fullYear && r.take("-")
	plus := fullYear && !minus && it.count >= 4 && r.take("+")
	if it.reserved > 0 {
		most = max(least, r.digitsAhead(most+it.reserved)-it.reserved)
	}
	n, width := r.number(most)
	switch {
	case width < least, minus && n == 0, fullYear && it.count >= 4 && !minus && plus != (width > least):
		return false
	case minus:
		n = -n
	case it.letter == 'y' && !fullYear:
		n += 2000
	case it.letter == 'S':
		n *= powersOfTen[9-width]
	case it.letter == 'h' || it.letter == 'k':
		top := 12
		if it.letter == 'k' {
			top = 24
		}
		if n < 1 || n > top {
			return false
		}
		n %= top
	}
	return r.set(numberFields[it.letter], n)
}

func (r *reading) has(f field) bool { return r.found&(1<<f) != 0 }

// set reports false if the field has been given another value.
func (r *reading) set(f field, n int) bool {
	agrees := !r.has(f) || r.values[f] == n
	r.values[f] = n
	r.found |= 1 << f
	return agrees
}

func (r *reading) get(f field, otherwise int) int {
	if r.has(f) {
		return r.values[f]
	}
	return otherwise
}

// take moves past a word, in any case, if it comes next.
func (r *reading) take(word string) bool {
	if len(r.rest) < len(word) || r.rest[:len(word)] != word && !strings.EqualFold(r.rest[:len(word)], word) {
		return false
	}
	r.rest = r.rest[len(word):]
	return true
}

func (r *reading) name(f field, names []string, first int) bool {
	for i, name := range names {
		if r.take(name) {
			return r.set(f, first+i)
		}
	}
	return false
}

func (r *reading) digitsAhead(most int) (count int) {
	for count < min(most, len(r.rest)) && r.rest[count]-'0' <= 9 {
		count++
	}
	return count
}

func (r *reading) number(most int) (n, width int) {
	width = r.digitsAhead(min(most, 18))
	for i := range width {
		n = 10*n + int(r.rest[i]-'0')
	}
	r.rest = r.rest[width:]
	return n, width
}

// sign returns 1 or -1, or 0 if no sign comes next.
func (r *reading) sign() int {
	switch {
	case r.take("+"):
		return 1
	case r.take("-"):
		return -1
	}
	return 0
}

// sixtieths reads a separator and two digits below 60, or else nothing.
func (r *reading) sixtieths(separator string) (int, bool) {
	before := r.rest
	if r.take(separator) {
		if n, width := r.number(2); width == 2 && n < 60 {
			return n, true
		}
	}
	r.rest = before
	return 0, false
}

func (r *reading) offset(style int, zulu bool) bool {
	if zulu && r.take("Z") {
		return r.set(fieldOffset, 0)
	}
	separator := ""
	if style == 3 || style == 5 {
		separator = ":"
	}
	sign := r.sign()
	hours, width := r.number(2)
	minutes, hasMinutes := r.sixtieths(separator)
	seconds := 0
	if hasMinutes && style > 3 {
		seconds, _ = r.sixtieths(separator)
	}
	return sign != 0 && width == 2 && (hasMinutes || style == 1) && r.set(fieldOffset, sign*(hours*3600+minutes*60+seconds))
}

func (r *reading) gmtOffset(full bool) bool {
	switch {
	case !r.take("GMT"):
		return false
	case strings.IndexAny(r.rest, "+-") != 0:
		return r.set(fieldOffset, 0)
	case full:
		return r.offset(5, false)
	}
	sign := r.sign()
	hours, width := r.number(2)
	minutes, _ := r.sixtieths(":")
	seconds, _ := r.sixtieths(":")
	return width > 0 && r.set(fieldOffset, sign*(hours*3600+minutes*60+seconds))
}

// namedZone reads an offset, a region or, for the letter z, the name of a zone's time.
func (r *reading) namedZone(it *item) bool {
	if r.take("UTC") || r.take("GMT") || r.take("UT") || strings.IndexAny(r.rest, "+-") == 0 {
		if strings.IndexAny(r.rest, "+-") == 0 {
			return r.offset(5, false)
		}
		return r.set(fieldOffset, 0)
	}
	n := 0
	for n < len(r.rest) && (isLetter(r.rest[n]) || strings.IndexByte("/_", r.rest[n]) >= 0 ||
		strings.IndexByte("+-0123456789", r.rest[n]) >= 0 && strings.Contains(r.rest[:n], "/")) {
		n++
	}
	id := r.rest[:n]
	for _, z := range namedZones {
		if it.letter == 'z' && (it.count == 4 && r.take(z.long) || it.count < 4 && strings.EqualFold(id, z.short) && r.take(id)) {
			r.zone, _ = datetime.LoadZone(z.region)
			return r.zone != nil
		}
	}
	if n == 1 && r.take("Z") {
		return r.set(fieldOffset, 0)
	}
	r.zone, _ = datetime.LoadZone(id)
	r.rest = r.rest[n:]
	return r.zone != nil
}

// local puts the fields together, and reports whether they are in range and agree.
func (r *reading) local() (int64, bool) {
	days, ok := r.date()
	half, inHalf := r.values[fieldHalfDay], r.values[fieldHourOfHalfDay]
	hour, minute, second := r.get(fieldHour, 12*half+inHalf), r.values[fieldMinute], r.values[fieldSecond]
	if !ok || inHalf > 11 || hour > 23 || minute > 59 || second > 59 || max(r.values[fieldOffset], -r.values[fieldOffset]) > 18*3600 ||
		r.get(fieldHalfDay, hour/12) != hour/12 || r.get(fieldHourOfHalfDay, hour%12) != hour%12 {
		return 0, false
	}
	return datetime.Join(days, int64(hour*3600+minute*60+second)*datetime.MicrosPerSecond+int64(r.values[fieldNanos]/1000))
}

func (r *reading) date() (int32, bool) {
	year := r.get(fieldYear, 1970)
	if r.has(fieldEra) && r.has(fieldYear) {
		if year < 1 {
			return 0, false
		}
		if r.values[fieldEra] == 0 {
			year = 1 - year
		}
	}
	if !r.has(fieldDayOfYear) {
		return datetime.CheckedDays(year, r.get(fieldMonth, 1), r.get(fieldDay, 1))
	}
	days, ok := datetime.CheckedDays(year, 1, 1)
	days += int32(min(r.values[fieldDayOfYear], 367)) - 1
	y, month, day := datetime.Civil(days)
	return days, ok && y == year && r.get(fieldMonth, month) == month && r.get(fieldDay, day) == day
}

func (r *reading) instant(local int64, zone *time.Location) int64 {
	switch {
	case r.zone != nil:
		return datetime.FromLocal(local, r.zone)
	case r.has(fieldOffset):
		return local - int64(r.values[fieldOffset])*datetime.MicrosPerSecond
	}
	return datetime.FromLocal(local, zone)
}
