package parquet

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deltasql/deltasql/types/datetime"
)

// calendar is the one in which a file's dates and timestamps were counted.
type calendar struct {
	// julian marks the calendar of Spark 2 and of later versions' legacy mode. It is Julian before
	// October 1582, and until 1900 gives the writer's zone the standard offset that it has today.
	julian bool
	// zone is nil if the file names one that we do not know.
	zone     *time.Location
	standard int64
}

var proleptic calendar

const (
	// julianDayOfEpoch is the day number that INT96 gives to 1970-01-01.
	julianDayOfEpoch = 2_440_588
	// firstGregorianDay is 1582-10-15, and firstModernDay is 1900-01-01.
	firstGregorianDay = -141_427
	firstModernDay    = -25_567
)

var errAncient = errors.New("it holds a timestamp before 1900 in Spark's legacy calendar, and was written in an unknown time zone")

func calendarOf(properties map[string]string, int96 bool) calendar {
	marker, firstProleptic := "org.apache.spark.legacyDateTime", []int{3, 0}
	if int96 {
		marker, firstProleptic = "org.apache.spark.legacyINT96", []int{3, 1}
	}
	_, legacy := properties[marker]
	if parts := strings.Split(properties["org.apache.spark.version"], "."); len(parts) >= 2 {
		major, _ := strconv.Atoi(parts[0])
		minor, _ := strconv.Atoi(parts[1])
		legacy = legacy || slices.Compare([]int{major, minor}, firstProleptic) < 0
	}
	if !legacy {
		return proleptic
	}
	// Spark takes its own zone where the file names none, and the server's is UTC.
	name := properties["org.apache.spark.timeZone"]
	if name == "" {
		return calendar{julian: true, zone: time.UTC}
	}
	zone, err := datetime.LoadZone(name)
	if err != nil {
		return calendar{julian: true}
	}
	offsetIn := func(month time.Month) int {
		_, seconds := time.Date(2036, month, 1, 0, 0, 0, 0, zone).Zone()
		return seconds
	}
	return calendar{julian: true, zone: zone, standard: int64(min(offsetIn(time.January), offsetIn(time.July))) * 1_000_000}
}

// rebaseDays returns the proleptic Gregorian day with the same year, month and day as days has in c.
func (c calendar) rebaseDays(days int64) int64 {
	if c == proleptic || days >= firstGregorianDay {
		return days
	}
	// Julian years that start in March come in cycles of 1461 days that end with the leap day.
	const marchOfYearZero = -719_470
	year := datetime.FloorDiv(4*(days-marchOfYearZero)+3, 1461)
	dayOfYear := days - marchOfYearZero - datetime.FloorDiv(1461*year, 4)
	return time.Date(int(year), time.March, 1+int(dayOfYear), 0, 0, 0, 0, time.UTC).Unix() / 86_400
}

func (c calendar) rebaseMicros(micros int64) (int64, error) {
	if c == proleptic || micros >= firstModernDay*datetime.MicrosPerDay {
		return micros, nil
	}
	if c.zone == nil {
		return 0, errAncient
	}
	local := micros + c.standard
	days := datetime.FloorDiv(local, datetime.MicrosPerDay)
	return datetime.FromLocal(local+(c.rebaseDays(days)-days)*datetime.MicrosPerDay, c.zone), nil
}
