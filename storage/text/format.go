// Package text reads CSV, JSON and text files as batches.
//
// A Table knows the columns of some files. A File cuts one of them into chunks of whole records, one
// after another, which is quick. Parsers turn the chunks into batches, on as many goroutines as there are.
package text

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/option"
	"github.com/deltasql/deltasql/storage/text/internal/cell"
	"github.com/deltasql/deltasql/storage/text/internal/charset"
	"github.com/deltasql/deltasql/storage/text/internal/csvscan"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime/pattern"
	"github.com/deltasql/deltasql/types/jsondoc"
)

// The names of the formats.
const (
	CSV     = "csv"
	JSON    = "json"
	Lines   = "text"
	Parquet = "parquet"
)

const (
	failFast      = "FAILFAST"
	permissive    = "PERMISSIVE"
	dropMalformed = "DROPMALFORMED"

	defaultCorrupt = "_corrupt_record"
	defaultRescued = "_rescued_data"
)

// Format is how files are to be read.
type Format struct {
	name string
	// detect finds out what the options leave open. Without it the defaults are Spark's.
	detect bool
	// described leaves out the notices of how the files are written.
	described bool
	charset   charset.Options
	mode      string
	// corrupt and rescued name the columns for what does not fit. Only the second may be empty.
	corrupt, rescued string
	addsCorrupt      bool
	// infer is false if all columns are text.
	infer bool
	// sampleAll infers from all rows. merge, if not nil, says whether all files or only the first give columns.
	sampleAll  bool
	merge      *bool
	spelling   cell.Spelling
	lineEnd    string
	wholeText  bool
	csv        csvOptions
	json       jsonOptions
	chunkBytes int
}

type csvOptions struct {
	csvscan.Dialect
	// These say which parts of the dialect are settled.
	hasSeparator, hasQuote, hasEscape bool
	trimLeading, trimTrailing         *bool
	header, enforceSchema             *bool
	// skipRows is negative if it is not given.
	skipRows    int
	null, empty string
	preferDate  bool
}

// trimming returns d with the trimming that the options ask for, or else with the given one.
func (o *csvOptions) trimming(d csvscan.Dialect, trims bool) csvscan.Dialect {
	d.TrimLeading, d.TrimTrailing = *cmp.Or(o.trimLeading, &trims), *cmp.Or(o.trimTrailing, &trims)
	return d
}

type jsonOptions struct {
	jsondoc.Syntax
	multiLine                                  *bool
	prefersDecimal, dropAllNull, findTimestamp bool
	variantColumn                              string
}

// NewFormat takes the options of csv, json or text out of set, and leaves its faults there.
func NewFormat(name string, detect bool, zone *time.Location, set *option.Set) *Format {
	f := &Format{name: name, detect: detect, mode: permissive, chunkBytes: 1 << 20}
	f.spelling.Clock.Zone = zone
	if detect {
		f.mode = failFast
	}
	if lineEnd, given := set.Lookup("lineSep"); given {
		if f.lineEnd = escapes.Replace(lineEnd); f.lineEnd == "" {
			set.Invalid("lineSep", "at least one character")
		}
	}
	set.Choice("compression", "none", "uncompressed", "gzip", "zstd", "bzip2") // the first bytes tell
	if name == Lines {
		f.wholeText = set.Flag("wholeText", false)
	} else {
		f.readColumnOptions(set)
		f.readTimeOptions(set)
	}
	switch name {
	case CSV:
		f.readCSVOptions(set)
	case JSON:
		f.readJSONOptions(set)
	}
	f.charset = charset.Options{Detect: detect, Replace: f.mode == permissive}
	if encoding, given := set.Lookup("encoding", "charset"); given {
		if f.charset.Charset = charset.Named(encoding); f.charset.Charset == nil {
			set.Invalid("encoding", "the name of one, such as UTF-8, UTF-16LE or windows-1252")
		}
	}
	return f
}

// Described is for files whose layout the user has been told. Only the other notices remain.
func (f *Format) Described() { f.described = true }

func (f *Format) readColumnOptions(set *option.Set) {
	f.corrupt, f.addsCorrupt = set.Lookup("columnNameOfCorruptRecord")
	if !f.addsCorrupt {
		f.corrupt = defaultCorrupt
	}
	if mode := set.Choice("mode", permissive, dropMalformed, failFast); mode != "" {
		f.mode = mode
	} else if f.addsCorrupt {
		f.mode = permissive
	}
	f.addsCorrupt = f.addsCorrupt && f.detect
	f.rescued = set.Text("rescuedDataColumn", "")
	if set.Choice("schemaEvolutionMode", "none", "addNewColumns", "failOnNewColumns", "rescue") == "rescue" && f.rescued == "" {
		f.rescued = defaultRescued
	}
	f.infer, f.merge = f.detect || f.name == JSON, set.Switch("mergeSchema")
	if infer := set.Switch("inferSchema", "inferColumnTypes"); infer != nil {
		f.infer = *infer
	}
	f.sampleAll = !f.detect
	if text, given := set.Lookup("samplingRatio"); given {
		ratio, err := strconv.ParseFloat(text, 64)
		if f.sampleAll = ratio == 1; err != nil || !(ratio > 0 && ratio <= 1) {
			set.Invalid("samplingRatio", "above 0 and at most 1")
		}
	}
	f.spelling.Lenient = f.detect
	if locale, given := set.Lookup("locale"); given && !strings.EqualFold(strings.ReplaceAll(locale, "_", "-"), "en-US") && locale != "en" {
		set.Fail(sqlerr.Unsupported("The option locale = '%s'", locale).WithHint("decimalSeparator and dateFormat say how numbers and dates are written."))
	}
}

func (f *Format) readTimeOptions(set *option.Set) {
	clock := &f.spelling.Clock
	for i, name := range []string{"dateFormat", "timestampFormat", "timestampNTZFormat"} {
		text, given := set.Lookup(name)
		if !given {
			continue
		}
		var err error
		clock.Patterns[i], err = pattern.ForParsing(text)
		set.Fail(err)
		day, month, year := strings.IndexByte(text, 'd'), strings.IndexByte(text, 'M'), strings.IndexByte(text, 'y')
		switch {
		case f.spelling.Order != cell.NoOrder || min(day, month) < 0 || year < max(day, month) || strings.Contains(text, "MMM"):
		case day < month:
			f.spelling.Order = cell.DayFirst
		default:
			f.spelling.Order = cell.MonthFirst
		}
	}
	clock.Fallback = set.Flag("enableDateTimeParsingFallback", false)
}

// escapes are those that Spark takes in a separator. They spare the user from knowing the dialect's.
var escapes = strings.NewReplacer(`\t`, "\t", `\r`, "\r", `\n`, "\n", `\b`, "\b", `\f`, "\f", `\"`, `"`, `\'`, `'`, `\\`, `\`, `\u0000`, "\x00", `\u0001`, "\x01")

func (f *Format) readCSVOptions(set *option.Set) {
	character := func(name string, fallback byte) (byte, bool) {
		text, given := set.Lookup(name)
		if text = escapes.Replace(text); len(text) > 1 || text == "\n" || text == "\r" {
			set.Invalid(name, "one ASCII character, or empty")
		}
		if !given {
			return fallback, false
		}
		return (text + "\x00")[0], true
	}
	o := &f.csv
	o.Quote, o.hasQuote = character("quote", '"')
	if o.Escape, o.hasEscape = character("escape", '\\'); f.detect && !o.hasEscape {
		o.Escape = 0
	}
	o.Comment, _ = character("comment", 0)
	o.Separator, o.hasSeparator = set.Lookup("sep", "delimiter")
	if o.Separator = escapes.Replace(o.Separator); !o.hasSeparator {
		o.Separator = ","
	}
	if len(f.lineEnd) == 1 && !(f.detect && f.lineEnd == "\n") {
		o.Terminator = f.lineEnd[0]
	} else if len(f.lineEnd) > 1 && f.lineEnd != "\r\n" {
		set.Invalid("lineSep", "one ASCII character, or CRLF")
	}
	marks := "\r\n" + f.lineEnd
	if o.Quote != 0 {
		if strings.IndexByte(marks, o.Quote) >= 0 {
			set.Conflict("quote", "lineSep")
		}
		marks += string(rune(o.Quote))
	}
	if o.Separator == "" || strings.ContainsAny(o.Separator, marks) {
		set.Invalid("sep", "at least one character, and hold neither the quote nor a line end")
	}
	o.Doubled, o.MultiLine, o.SkipEmpty = f.detect, set.Flag("multiLine", f.detect), set.Flag("skipEmptyRows", f.detect)
	o.trimLeading, o.trimTrailing = set.Switch("ignoreLeadingWhiteSpace"), set.Switch("ignoreTrailingWhiteSpace")
	o.Dialect = o.trimming(o.Dialect, f.detect)
	o.header, o.enforceSchema, o.skipRows = set.Switch("header"), set.Switch("enforceSchema"), set.Number("skipRows", 0, -1)
	o.empty, o.preferDate = set.Text("emptyValue", ""), set.Flag("preferDate", true)
	var hasNull bool
	o.null, hasNull = set.Lookup("nullValue")
	f.spelling.NullWords = f.detect && !hasNull
	if mark := set.Choice("decimalSeparator", ".", ","); mark != "" {
		f.spelling.Mark = mark[0]
	}
	f.spelling.NonNumbers = map[string]float64{
		set.Text("nanValue", "NaN"): math.NaN(), set.Text("positiveInf", "Inf"): math.Inf(1), set.Text("negativeInf", "-Inf"): math.Inf(-1),
	}
	set.Refuse("unescapedQuoteHandling", "STOP_AT_DELIMITER")
	set.Refuse("maxCharsPerColumn", "-1")
	set.Refuse("charToEscapeQuoteEscaping", string(rune(o.Escape)))
	set.Refuse("maxColumns")
	set.Refuse("singleVariantColumn")
}

func (f *Format) readJSONOptions(set *option.Set) {
	f.json = jsonOptions{
		Syntax: jsondoc.Syntax{
			Comments: set.Flag("allowComments", f.detect), UnquotedKeys: set.Flag("allowUnquotedFieldNames", false),
			SingleQuotes: set.Flag("allowSingleQuotes", true), LeadingZeros: set.Flag("allowNumericLeadingZeros", false),
			AnyEscape: set.Flag("allowBackslashEscapingAnyCharacter", false), ControlChars: set.Flag("allowUnquotedControlChars", false),
			NonNumbers: set.Flag("allowNonNumericNumbers", true), TrailingCommas: f.detect,
		},
		multiLine: set.Switch("multiLine"), prefersDecimal: set.Flag("prefersDecimal", false), dropAllNull: set.Flag("dropFieldIfAllNull", false),
		findTimestamp: set.Flag("inferTimestamp", f.detect), variantColumn: set.Text("singleVariantColumn", ""),
	}
	if set.Flag("primitivesAsString", false) {
		f.infer = false
	}
	f.spelling.Mark = '.'
	if f.merge != nil && !*f.merge {
		f.merge = nil // as in Spark, all files give columns
	}
}

// Columns is what the user has said of a table's columns.
type Columns struct {
	// Schema, unless nil, is all of them.
	Schema []types.Field
	// Types gives the types of those of its columns that the files turn out to have.
	Types []types.Field
	Hints Hints
}
