package text

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
)

// expectation has rows after the columns, with a slash between two. fault and notice are parts of messages.
type expectation struct {
	content             string
	options             options
	schema              string
	want, fault, notice string
}

func checkAll(t *testing.T, name string, cases []expectation) {
	t.Helper()
	for _, c := range cases {
		got, err := reading{name: name, options: c.options, schema: c.schema}.read(strings.Split(c.content, "\f")...)
		switch table := strings.ReplaceAll(got.String(), "\n", " / "); {
		case c.fault != "" && (err == nil || !strings.Contains(err.Error(), c.fault)):
			t.Errorf("%.200q: want the error %q, got %v and %.300s", c.content, c.fault, err, table)
		case c.fault == "" && (err != nil || table != c.want || !strings.Contains(got.notices, c.notice)):
			t.Errorf("%.200q: %v\n got %.300s\nwant %s\n%s", c.content, err, table, c.want, got.notices)
		}
	}
}

func TestNumbersLoseNothing(t *testing.T) {
	checkAll(t, "f.csv", []expectation{
		{content: "a,b\n007,+4930123456\n12,+4930123457", want: "a string, b string / 007|+4930123456 / 12|+4930123457"},
		{content: "a,b\n9223372036854775807,9223372036854775808\n+1,1", want: "a bigint, b decimal(38,0) / 9223372036854775807|9223372036854775808 / 1|1"},
		{content: "a\n12345678901234567.891\n1.5", want: "a decimal(38,3) / 12345678901234567.891 / 1.500"},
		{content: "a\n9007199254740993\n1.5", want: "a decimal(38,1) / 9007199254740993.0 / 1.5"},
		{content: "a\n0.30000000000000004\n0.10000000000000001", want: "a double / 0.30000000000000004 / 0.1"},
		{content: "a\n" + strings.Repeat("9", 39), want: "a string / " + strings.Repeat("9", 39), notice: "all its digits"},
		{content: "a\n12E345\n1e-999", want: "a string / 12E345 / 1e-999"},
		{content: "a\n1.5\nNaN\n-inf\nNULL", want: "a double / 1.5 / NaN / -Infinity / NULL"},
		{content: "a\n1\nn/a\n3", want: "a string / 1 / n/a / 3", notice: `"n/a" on line 3`},
		{content: "a\n1\nn/a\n3", options: options{"nullValue": "n/a"}, want: "a bigint / 1 / NULL / 3"},
		{content: "a\n$1.50\n$2", want: "a string / $1.50 / $2", notice: `"$1.50" on line 2`},
		{content: "a;b\n192.168.100.200;1,5\n110.120.130.140;2", want: "a string, b double / 192.168.100.200|1.5 / 110.120.130.140|2.0"},
		{content: "a,b\n555 123 456,1\n555 123 457,2", want: "a string, b bigint / 555 123 456|1 / 555 123 457|2"},
		{content: "a,b\n1.234,x", want: "a double, b string / 1.234|x"},
		{content: "a;b\n1.234;x", fault: "line 2, column 1 (`a`): \"1.234\" could be a fraction or thousands. Say which with decimalSeparator"},
		{content: "a,b\n\"1,234\",x", fault: "decimalSeparator"},
		{content: "a;b\n1.234;x", options: options{"decimalSeparator": ","}, want: "a bigint, b string / 1234|x"},
		{content: "a;b\n1.234;2,5", want: "a bigint, b double / 1234|2.5", notice: "decimal commas"},
		{content: "a,b\n\"1,234\",2.5", want: "a bigint, b double / 1234|2.5", notice: "commas between thousands"},
		{content: "a;b\n1.5;x\n2,5;y", want: "a string, b string / 1.5|x / 2,5|y", notice: "decimal comma"},
		{content: "a;b\n1,5;x\fa,b\n2.5,y", want: "a double, b string / 1.5|x / 2.5|y"},
		{content: "a;b\n1,5;x\fa,b\n1.234,y", fault: "decimalSeparator"},
		{content: "amount\n1,5\n2,25", want: "amount double / 1.5 / 2.25"},
		{content: "a,b\n007,12.0", schema: "a INT, b SMALLINT", want: "a int, b smallint / 7|12"},
		{content: "a\n12.5", schema: "a INT", fault: "cannot be read as INT"},
		{content: "a\n3000000000", schema: "a INT", fault: "cannot be read as INT"},
		{content: "a\n1.23457E+15", schema: "a BIGINT", fault: "cannot be read as BIGINT"},
		{content: "a\n-1.5\n999.99\n1.005", schema: "a DECIMAL(5,2)", want: "a decimal(5,2) / -1.50 / 999.99 / 1.01"},
		{content: "a\n1000", schema: "a DECIMAL(5,2)", fault: "cannot be read as DECIMAL(5,2)"},
	})
}

func TestDatesAreNotGuessed(t *testing.T) {
	checkAll(t, "f.csv", []expectation{
		{content: "a\n01/02/2024\n03/04/2024", fault: "line 2, column 1 (`a`): \"01/02/2024\" could have the day or the month first. Say which with dateFormat"},
		{content: "a\n01/02/2024", schema: "a DATE", options: options{"mode": "PERMISSIVE"}, fault: "dateFormat"},
		{content: "a,b,c\n01/02/2024,1/2/2024 3:04 PM,2024-05-06", options: options{"dateFormat": "dd/MM/yyyy"},
			want: "a date, b timestamp, c date / 2024-02-01|2024-02-01 15:04:00|2024-05-06"},
		{content: "a\n01/31/2024", options: options{"dateFormat": "dd/MM/yyyy"}, fault: "cannot be read as DATE"},
		{content: "a,b\n01/02/2024,13/02/2024", want: "a date, b date / 2024-02-01|2024-02-13", notice: "the day before the month"},
		{content: "a;b\n13/02/2024;x\fa,b\n01/02/2024,y", fault: "dateFormat"},
		{content: "a\n01.02.2024", want: "a date / 2024-02-01", notice: "dateFormat"},
		{content: "a\n13/02/2024\n02/13/2024", want: "a string / 13/02/2024 / 02/13/2024", notice: "day first"},
		{content: "a\n1/31/24", want: "a string / 1/31/24", notice: "dateFormat"},
		{content: "a\n1/31/24", options: options{"dateFormat": "M/d/yy"}, want: "a date / 2024-01-31"},
		{content: "a\n2024-02-30\n2024-02-28", want: "a string / 2024-02-30 / 2024-02-28", notice: "2024-02-30"},
		{content: "a\n2024-01-31T12:00:00.5+02:00\n2024-02-01\n2024-02-01 12:30 AM", want: "a timestamp / 2024-01-31 10:00:00.5 / 2024-02-01 00:00:00 / 2024-02-01 00:30:00"},
		{content: "a\n2024-01-31 12:00:00", schema: "a DATE", fault: "cannot be read as DATE"},
		{content: "a\n20240131", schema: "a DATE", want: "a date / 2024-01-31"},
	})
}

func TestShapesOfCSV(t *testing.T) {
	rescue := options{"rescuedDataColumn": "_rescued_data"}
	checkAll(t, "f.csv", []expectation{
		{content: "1,ann\n2,bob", want: "_c0 bigint, _c1 string / 1|ann / 2|bob", notice: "without a header"},
		{content: "1,,,\n2,a,b,c\n3,d,e,f", want: "_c0 bigint, _c1 string, _c2 string, _c3 string / 1|NULL|NULL|NULL / 2|a|b|c / 3|d|e|f"},
		{content: "1;2,5;3,5\n2;4,5;5,5", want: "_c0 bigint, _c1 double, _c2 double / 1|2.5|3.5 / 2|4.5|5.5"},
		{content: "country,2023,2024\nFR,5,6", want: "country string, 2023 bigint, 2024 bigint / FR|5|6"},
		{content: "a,,c\nx,y,z\nu,v,w", want: "a string, _c1 string, c string / x|y|z / u|v|w"},
		{content: ",a\n0,x\n1,y", want: "_c0 bigint, a string / 0|x / 1|y"},
		{content: "a,A,a0\n1,2,3", want: "a0_ bigint, A1 bigint, a0 bigint / 1|2|3"},
		{content: "Sales, March\nBy,Ann\n\nname,n\nx,1\ny,2", want: "name string, n bigint / x|1 / y|2", notice: "header on line 4"},
		{content: "Sales, Q1, 2024, final\n\nname,n\nx,1\ny,2", want: "name string, n bigint / x|1 / y|2"},
		{content: "a,n\nx,1\ny,2\n\nb,m\nz,3", want: "a string, n string / x|1 / y|2 / b|m / z|3", notice: `"m" on line 5`},
		{content: "a,b,c\n1, x ,2 \n3,y,4\n5,z,6", want: "a bigint, b string, c bigint / 1| x |2 / 3|y|4 / 5|z|6", notice: "spaces around values"},
		{content: "a  , b\nx  , y\nxyz, w", want: "a string, b string / x|y / xyz|w", notice: "without the spaces"},
		{content: "a,b", want: "a string, b string / "},
		{content: "name\nSmith, Ann\nDoe, Bob", want: "name string / Smith, Ann / Doe, Bob"},
		{content: "a\tb\n\"x\t1\n5\" nail\t2\n", want: `a string, b bigint / "x|1 / 5" nail|2`},
		{content: "'a','b'\n'x, y','it''s'", want: "a string, b string / x, y|it's"},
		{content: "a,b\n\"C:\\\",\" x \"", want: `a string, b string / C:\| x `},
		{content: "a,b\nx,1\ny,2\nTotal,3", want: "a string, b bigint / x|1 / y|2 / Total|3", notice: "totals on line 4"},
		{content: "x\ny\na,b\n1,2", options: options{"skipRows": "2"}, want: "a bigint, b bigint / 1|2"},
		{content: "a,b\n1,2\n3\n4,5", fault: "line 3, column 2: expected 2 fields, but found 1"},
		{content: "a,b\n\"1\n1\",2\n3,4,5\n6,7", fault: "line 4, column 3: expected 2 fields, but found 3"},
		{content: "a,b\n1,2\n3,\"open\n4,5\n", options: rescue, fault: "line 3, column 2: a quote is never closed"},
		{content: "a,b\n1,\"open\n4,\"x\"\n5,y", fault: "line 2, column 2: text follows"},
		{content: "a,b\n1,2\n3\n4,5,6", options: rescue,
			want: `a bigint, b bigint, _rescued_data string / 1|2|NULL / 3|NULL|{"_corrupt_record":"3","_file_path":"/0/f.csv"} / 4|5|{"_c2":"6","_file_path":"/0/f.csv"}`},
		{content: "a,b,c\nx,2,y", schema: "b INT, a INT", options: rescue, want: `b int, a int, _rescued_data string / 2|NULL|{"c":"y","a":"x","_file_path":"/0/f.csv"}`},
		{content: "a,b\n1,x\n2,3", schema: "a INT, b INT", options: options{"mode": "DROPMALFORMED"}, want: "a int, b int / 2|3"},
		{content: "ID,Full Name\n1,x\ffull_name;id;new\ny;2;z", want: "ID bigint, Full Name string, new string / 1|x|NULL / 2|y|z"},
		{content: "a,b\n1,2\fc,d\n3,4", fault: "the header has c, d"},
		{content: "a,b\n1,2\f\f3,4", want: "a bigint, b bigint / 1|2 / 3|4"},
		{content: "ann,paris\nbob,rome", schema: "name STRING, city STRING", want: "name string, city string / ann|paris / bob|rome"},
		{content: "No,Who\n1,ann", schema: "id INT, name STRING", want: "id int, name string / 1|ann", notice: "by position"},
		{content: "", fault: "it is empty"},
		{content: "a,b\n1,2\fBZh9\x17rE8P\x90\x00\x00\x00\x00\f" + gzipped(""), want: "a bigint, b bigint / 1|2"},
		{content: "PK\x03\x04", fault: "Excel"},
		{content: gzipped(cleanCSV)[:60], fault: "cut short"},
		{content: encoded(charmap.Windows1251)("a,b\n1,Привет"), fault: "line 2, column 3: the text is not valid UTF-8"},
		{content: encoded(charmap.Windows1251)("a,b\n1,Привет"), options: options{"encoding": "cp1251"}, want: "a bigint, b string / 1|Привет"},
		{content: "a,b\n1,é\n2,\xe9", fault: "line 3, column 3: the text is not valid UTF-8"},
	})
}

func TestShapesOfJSON(t *testing.T) {
	rescue := options{"rescuedDataColumn": "r"}
	checkAll(t, "f.json", []expectation{
		{content: "{\n \"rows\": [\n{\"a\":1},\n{\"a\":2}\n]\n}", want: "rows array<struct<a:bigint>> / [{1}, {2}]"},
		{content: "[1,2.5]", want: "value double / 1.0 / 2.5"},
		{content: "[1,2]\n[3]", want: "value array<bigint> / [1, 2] / [3]"},
		{content: `{"a":"007","b":12345678901234567890,"c":0.12345678901234567890123,"d":{},"e":null}`,
			want: "a string, b decimal(38,0), c decimal(38,23), d string, e string / 007|12345678901234567890|0.12345678901234567890123|{}|NULL"},
		{content: "{\"a\":1.50}\n{\"a\":{\"b\":2}}", want: `a string / 1.50 / {"b":2}`, notice: "a is a STRING"},
		{content: `{"e":1,"E":2,"":3}`, want: "_2 bigint, E bigint, e_2 bigint / 3|2|1", notice: "e_2"},
		{content: `{"a":"01/02/2024"}`, fault: "line 1, column 7 (`a`): \"01/02/2024\" could have the day"},
		{content: "{\"a\":1}\n{\"a\":\n{\"a\":3}\n", fault: "line 2, column 6: this is not valid JSON"},
		{content: "{\"a\":1}\n{\"a\":2", fault: "line 2"},
		{content: "{\"a\":1}\n{\"a\" 2}\n", options: rescue, want: `a bigint, r string / 1|NULL / NULL|{"_corrupt_record":"{\"a\" 2}","_file_path":"/0/f.json"}`},
		{content: "[{\"a\":1},\n{\"a\":2}", fault: "line 2, column 8: this is not valid JSON: the file ends inside its array"},
		{content: "{\"a\":1}\n7", fault: "7 is no object"},
		{content: `{"u":{"n":[1,"x"]},"z":1}`, schema: "U STRUCT<n: ARRAY<INT>>", fault: "column 15 (`u.n[1]`): \"x\" cannot be read as INT"},
		{content: `{"u":{"n":[1,"x"]},"z":1}`, schema: "u STRUCT<n: ARRAY<INT>>", options: rescue,
			want: `u struct<n:array<int>>, r string / {[1, null]}|{"z":1,"u.n[1]":"x","_file_path":"/0/f.json"}`},
		{content: `{"a":"12","m":{"k":1}}`, schema: "a INT, m MAP<STRING, INT>", want: "a int, m map<string,int> / 12|{k -> 1}"},
		{content: `[{"a":[1]},2]`, options: options{"singleVariantColumn": "v"}, want: `v variant / {"a":[1]} / 2`},
		{content: strings.Repeat(`{"a":`, 100) + "1" + strings.Repeat("}", 100), options: options{"primitivesAsString": "true"},
			want: "a " + strings.Repeat("struct<a:", 99) + "string" + strings.Repeat(">", 99) + " / " + strings.Repeat("{", 99) + "1" + strings.Repeat("}", 99)},
		{content: strings.Repeat(`{"a":`, 5000), fault: "nested more than"},
	})
}

// TestLateSurprises puts a last record beyond the sample, which is small since many files share it.
func TestLateSurprises(t *testing.T) {
	const rows = 9000
	late := func(name, header, usual, last string, o options) (result, error) {
		contents := make([]string, sampledFiles)
		contents[0] = header + strings.Repeat(usual+"\n", rows) + last
		return reading{name: name, options: o, chunkBytes: 4096}.read(contents...)
	}
	wide := "," + strings.Repeat("x", 32)
	for last, want := range map[string]string{
		"x,1.5,y":                  "column 1 (`a`): \"x\" cannot be read as BIGINT",
		"1.5,1.5,y":                "column 1 (`a`): \"1.5\" cannot be read as BIGINT",
		"007,1.5,y":                "column 1 (`a`): \"007\" would lose its leading zero",
		"1,9007199254740993,y":     "column 2 (`b`): \"9007199254740993\" would lose digits",
		`1,1.5,"a \"quoted\" one"`: "column 3: text follows",
	} {
		if _, err := late("f.csv", "a,b,c\n", "1,2.5"+wide, last, nil); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("/0/f.csv, line %d, %s", rows+2, want)) {
			t.Errorf("%s: %v", last, err)
		}
	}
	if _, err := late("f.json", "", `{"a":"`+wide+`"}`, `{"new":1}`, nil); err == nil || !strings.Contains(err.Error(), "line 9001, column 3: the key `new`") {
		t.Errorf("a new key: %v", err)
	}
	for _, c := range []struct {
		usual, last string
		options     options
		want        string
	}{
		{"1", "007,y", options{"samplingRatio": "1"}, "007|y"},
		{"01/02/2024", "13/02/2024,y", nil, "2024-02-13|y"},
		{"1", "2,caf\xe9", nil, "2|café"},
	} {
		if got, err := late("f.csv", "a,b\n", c.usual+wide, c.last, c.options); err != nil || got.rows[rows] != c.want {
			t.Errorf("%q: %v", c.last, err)
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	refused := errors.New("no memory")
	r := reading{name: "f.csv", spark: true, options: options{"multiLine": "true"}, reserve: func(bytes int) error {
		if bytes > 6<<20 {
			return refused
		}
		return nil
	}}
	line := strings.Repeat("x", 4095) + "\n"
	if got, err := r.read(strings.Repeat(line, 2048)); err != nil || len(got.rows) != 2048 {
		t.Errorf("many records: %d rows, %v", len(got.rows), err)
	}
	if _, err := r.read("a\n\"" + strings.Repeat(line, 2048)); !errors.Is(err, refused) {
		t.Errorf("one endless record: %v", err)
	}
}
