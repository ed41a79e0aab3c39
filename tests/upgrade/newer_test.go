package upgrade

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/tests/sqllogic"
)

// raise makes a 9 of the first digit that follows a pattern, so that no length changes.
func raise(data []byte, before string) []byte {
	data = bytes.Clone(data)
	if at := regexp.MustCompile(before + `\d`).FindIndex(data); at != nil {
		data[at[1]-1] = '9'
	}
	return data
}

// inCatalog changes the records whose keys have a prefix.
func inCatalog(prefix, before string) func(*testing.T, stored) engine.Config {
	return func(t *testing.T, files stored) engine.Config {
		cfg := files.place(t)
		updateCatalog(t, cfg, func(w catalog.Writer) error {
			records, err := w.Scan(prefix)
			for key, value := range records {
				testenv.Must(t, w.Set(key, raise(value, before)))
			}
			return err
		})
		return cfg
	}
}

func updateCatalog(t *testing.T, cfg engine.Config, write func(catalog.Writer) error) {
	names, err := catalog.OpenBolt(filepath.Join(cfg.DataDir, "catalog.db"))
	testenv.Must(t, err)
	defer names.Close()
	testenv.Must(t, names.Update(t.Context(), write))
}

var checksum = regexp.MustCompile(`"crc32":\d+`)

// inProgress changes the records of the progress files whose keys have a prefix, and mends their checksums.
func inProgress(prefix string, change func(records []byte) []byte) func(*testing.T, stored) engine.Config {
	return func(t *testing.T, files stored) engine.Config {
		files = maps.Clone(files)
		for name, data := range files {
			header, records, _ := bytes.Cut(data, []byte("\n"))
			if strings.HasSuffix(name, ".progress") && bytes.Contains(header, []byte(`"key":"`+prefix)) {
				records = change(bytes.Clone(records))
				header = checksum.ReplaceAll(header, fmt.Appendf(nil, `"crc32":%d`, crc32.ChecksumIEEE(records)))
				files[name] = fmt.Appendf(nil, "%s\n%s", header, records)
			}
		}
		return files.place(t)
	}
}

func after(pattern string) func([]byte) []byte {
	return func(records []byte) []byte { return raise(records, pattern) }
}

// raiseFirstByte passes over the first record's number and length.
func raiseFirstByte(records []byte) []byte {
	_, number := binary.Uvarint(records)
	_, length := binary.Uvarint(records[number:])
	records[number+length] = 9
	return records
}

// The formats that are not here have this test in their own packages.
func TestNewerFormatsAreRefused(t *testing.T) {
	const version = `\{"version":`
	files := store(t, latest(t), nil)
	for _, c := range []struct {
		format     string
		change     func(*testing.T, stored) engine.Config
		sql, class string
	}{
		{"dataset", inCatalog("", `"dataset":`+version), "REFRESH STREAMING TABLE copied", "DEFINITION_FORMAT_TOO_NEW"},
		{"pipeline", inCatalog("pipeline/", `"pipeline":`+version), "REFRESH PIPELINE nightly", "DEFINITION_FORMAT_TOO_NEW"},
		{"event log", inCatalog("events/", version), "SELECT * FROM event_log('nightly')", "EVENT_LOG_FORMAT_TOO_NEW"},
		{"declaration", inProgress("declaration", after(version)), "REFRESH STREAMING TABLE copied", "DEFINITION_FORMAT_TOO_NEW"},
		{"stream", inProgress("flow/", after(`\{"format":`)), "REFRESH STREAMING TABLE per_page", "STREAM_PROGRESS_TOO_NEW"},
		{"AUTO CDC", inProgress("cdc/state", after(version)), "REFRESH STREAMING TABLE latest", "PROGRESS_TOO_NEW"},
		{"view", inProgress("view", after(version)), "REFRESH MATERIALIZED VIEW revenue", "PROGRESS_TOO_NEW"},
		{"loaded files", inProgress("copy-into", raiseFirstByte),
			"COPY INTO loaded FROM 's3://lake/landing' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true')", "PROGRESS_TOO_NEW"},
	} {
		t.Run(c.format, func(t *testing.T) {
			t.Parallel()
			client := testenv.Connect(t, as("admin", sqllogic.Serve(t, c.change(t, files))))
			client.Run("USE shop", "INSERT INTO changes VALUES (9, 'new', 'upsert', 9)")
			client.Fails(c.sql, "["+c.class+"]")
		})
	}
	t.Run("users", func(t *testing.T) {
		e, err := engine.Open(inCatalog("accounts", version)(t, files))
		if err == nil {
			defer e.Close()
			_, err = e.Account(t.Context(), "admin")
		}
		wantNewerCatalog(t, err)
	})
	t.Run("warehouse", func(t *testing.T) {
		cfg := files.place(t)
		updateCatalog(t, cfg, func(w catalog.Writer) error { return w.Set("warehouse", []byte(`{"version":9}`)) })
		_, err := engine.Open(cfg)
		wantNewerCatalog(t, err)
	})
}

func wantNewerCatalog(t *testing.T, err error) {
	t.Helper()
	if !sqlerr.HasClass(err, "CATALOG_FORMAT_TOO_NEW") {
		t.Errorf("got %v", err)
	}
}
