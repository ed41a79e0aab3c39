package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/internal/fuzzcheck"
	"github.com/deltasql/deltasql/storage/object"
	"github.com/deltasql/deltasql/storage/parquet"
	"github.com/deltasql/deltasql/storage/skip"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// memoryStore can only be read. Whatever path a log names, it reaches no real file.
type memoryStore struct {
	object.Store
	files map[string][]byte
}

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

func (m memoryStore) Get(_ context.Context, file string) ([]byte, error) {
	if data, ok := m.files[file]; ok {
		return data, nil
	}
	return nil, fs.ErrNotExist
}

func (m memoryStore) Open(ctx context.Context, file string) (object.Reader, error) {
	data, err := m.Get(ctx, file)
	return memoryFile{bytes.NewReader(data)}, err
}

func (m memoryStore) Stat(ctx context.Context, file string) (object.Info, error) {
	data, err := m.Get(ctx, file)
	return object.Info{Name: path.Base(file), Size: int64(len(data)), ModTime: time.Unix(1, 0)}, err
}

func (m memoryStore) List(ctx context.Context, dir, from string) (entries []object.Info, _ error) {
	for _, file := range slices.Sorted(maps.Keys(m.files)) {
		if path.Dir(file) == dir && path.Base(file) >= from {
			entries = append(entries, must(m.Stat(ctx, file)))
		}
	}
	return entries, nil
}

const fuzzedTable = "/table"

// logRole is a way to make a log that holds data. Some put it inside a JSON string, or mend a checksum.
type logRole struct {
	files func(data []byte) map[string][]byte
	seeds []string
}

func logRoles(t testing.TB) []logRole {
	fields := []types.Field{
		field("id", types.BigInt), field("d", types.Decimal(20, 2)), field("ts", types.Timestamp), field("f", types.Double), field("day", types.Date),
		field("s", types.Struct(field("c", types.Char(2)), field("m", types.Map(types.String, types.Array(types.Float))))),
	}
	head := protocolLine("deletionVectors") + "\n" + metadataLine(fields, map[string]string{changeFeedProperty: "true", "delta.checkpoint.writeStatsAsStruct": "true", "delta.checkpoint.writeStatsAsJson": "false"}, "day")
	first := head + "\n" + fileLine("add", "a", inline(1))
	const checksum = `{"txnId":"a","numFiles":1,"tableSizeBytes":1}`
	as := func(name string) func([]byte) map[string][]byte {
		return func(data []byte) map[string][]byte {
			return map[string][]byte{commitName(0): []byte(first), name: data}
		}
	}
	commitOf := func(line func(text string) string) func([]byte) map[string][]byte {
		return func(data []byte) map[string][]byte { return as(commitName(1))([]byte(line(string(data)))) }
	}
	v2Name := versionPrefix(0) + ".checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json"
	v2 := `{"checkpointMetadata":{"version":0}}` + "\n" + head + "\n" + `{"sidecar":{"path":"s.parquet"}}`
	checkpoint := plainCheckpoint(t, first, fileLine("remove", "b", "null"), `{"txn":{"appId":"a","version":1}}`)
	return []logRole{
		{as(commitName(1)), []string{
			fileLine("add", "a", inline(1, 2)) + "\n" + fileLine("remove", "a", inline(1)),
			`{"cdc":{"path":"c%20","partitionValues":{"day":"2024-01-01"},"size":1}}` + "\n" + `{"remove":{"path":"a"}}`,
			protocolLine("columnMapping") + "\n" + metadataLine([]types.Field{mapped("id", 1, types.Double)}, map[string]string{mappingModeProperty: byID}, "id"),
			`{"domainMetadata":{"domain":"delta.clustering","configuration":"{\"clusteringColumns\":[[\"id\"]]}"}}`,
			`{"commitInfo":{"timestamp":1,"inCommitTimestamp":2,"operation":"WRITE","operationParameters":{"mode":"\u00e9"},"operationMetrics":{"n":"1"}}}`,
			fileLine("add", "file:///table/b", `{"storageType":"u","pathOrInlineDv":"ab^-aqEH.-t@S}K{vb[*k^","offset":1,"sizeInBytes":4,"cardinality":1}`),
		}},
		{as(versionPrefix(0) + "." + versionPrefix(2) + ".compacted.json"), []string{first}},
		{as(lastCheckpointName), []string{`{"version":1,"size":2,"parts":1}`}},
		{as(checksumName(0)), []string{checksum}},
		{as(versionPrefix(0) + ".checkpoint.parquet"), []string{checkpoint}},
		{func(data []byte) map[string][]byte {
			return map[string][]byte{v2Name: data, sidecarDir + "s.parquet": []byte(checkpoint)}
		}, []string{v2, first}},
		{commitOf(func(schema string) string {
			return `{"metaData":` + jsonText(Metadata{SchemaString: schema, PartitionColumns: []string{"id"}}) + `}`
		}), []string{must(formatSchema(fields)), `{"type":"struct","fields":[{"name":"id","type":{"type":"udt","sqlType":"varchar(3)"},"metadata":{"delta.typeChanges":[{"fromType":"byte","toType":"long"}]}}]}`}},
		{commitOf(func(stats string) string { return `{"add":{"path":"b","stats":` + jsonText(stats) + `}}` }),
			[]string{`{"numRecords":2,"minValues":{"d":1.5e1,"ts":"1970-01-01T00:00:00.000+01:00","s":{"c":"\ud83d\ude00"}},"maxValues":{"f":1e308,"id":1},"nullCount":{"id":1}}`}},
		{commitOf(func(value string) (lines string) {
			var columns []types.Field
			names, values := []string{}, map[string]string{}
			for _, name := range slices.Sorted(maps.Keys(primitiveTypes)) {
				columns, names, values[name] = append(columns, field(name, primitiveTypes[name])), append(names, name), value
			}
			values["d"] = value
			return metadataLine(append(columns, fields[1]), nil, append(names, "d")...) + "\n" + `{"add":{"path":"a","partitionValues":` + jsonText(values) + `}}`
		}), []string{"-1.5E1", "2024-01-01 01:02:03.456", "true"}},
		{func(data []byte) map[string][]byte {
			files := as(commitName(1))([]byte(`{"txn":{"appId":"deltasql.progress/k","version":2}}`))
			line, body, _ := bytes.Cut(data, []byte("\n"))
			var header progressHeader
			if json.Unmarshal(line, &header) == nil && header.Version == progressFormat {
				data = encodeProgressFile(header, body) // for its checksum
			}
			files["../"+progressFile("k", 2)] = data
			return files
		}, []string{string(encodeProgressFile(progressHeader{Key: "k"}, appendProgressRecord(nil, 2, []byte(`{"format":1}`))))}},
	}
}

// plainCheckpoint returns a checkpoint of a commit, with neither compression nor checksums in the fuzzer's way.
func plainCheckpoint(t testing.TB, lines ...string) string {
	location := tempLocation(t)
	writeLog(t, location, commitName(0), lines...)
	must(newLogs().Checkpoint(t.Context(), location))
	file := filepath.Join(location, LogDir, versionPrefix(0)+".checkpoint.parquet")
	stored := must(parquet.Open(t.Context(), object.Local(), filepath.ToSlash(file), must(os.Stat(file)).Size()))
	rows := &vector.Batch{Len: int(stored.NumRows())}
	for _, f := range stored.Fields() {
		rows.Cols = append(rows.Cols, readColumn(t, File{Path: filepath.ToSlash(file), Size: must(os.Stat(file)).Size()}, f))
	}
	return string(fuzzcheck.WithoutPageChecksums(parquetOf(t, stored.Fields(), "none", rows, 1)))
}

func parquetOf(t testing.TB, fields []types.Field, compression string, rows *vector.Batch, times int) []byte {
	var out bytes.Buffer
	w := must(parquet.NewWriter(&out, fields, parquet.WriterOptions{Compression: compression}))
	for range times {
		wantClass(t, w.Write(rows), "")
	}
	wantClass(t, w.Close(), "")
	return out.Bytes()
}

func logsOf(files map[string][]byte) *Logs {
	store := memoryStore{files: map[string][]byte{}}
	for name, data := range files {
		store.files[path.Join(fuzzedTable, LogDir, name)] = data
	}
	return NewLogs(store)
}

// FuzzLog puts any bytes in one place of a log, and reads all that a log can tell.
func FuzzLog(f *testing.F) {
	defer vector.LimitDecoded(1 << 20)()
	roles := logRoles(f)
	for i, role := range roles {
		for _, seed := range role.seeds {
			must(logsOf(role.files([]byte(seed))).Latest(f.Context(), fuzzedTable))
			f.Add(uint8(i), []byte(seed))
		}
	}
	f.Fuzz(func(t *testing.T, role uint8, data []byte) {
		defer fuzzcheck.Allocation(t, len(data), 64<<20)()
		ctx, logs := t.Context(), logsOf(roles[int(role)%len(roles)].files(data))
		check := func(_ any, err error) { fuzzcheck.Error(t, err, fuzzedTable) }
		check(logs.History(ctx, fuzzedTable, 5))
		check(logs.VersionAt(ctx, fuzzedTable, time.Unix(1, 0)))
		table, err := logs.Latest(ctx, fuzzedTable)
		if check(nil, err); err != nil {
			return
		}
		_, _, _ = logs.VerifyLog(ctx, fuzzedTable)
		_ = table.CheckWritable()
		check(logs.Progress(ctx, table, "k"))
		feed, _ := logs.Changes(ctx, table, 0, min(table.Version(), 2))
		for _, s := range append(feed, table) {
			readSnapshot(t, s)
		}
	})
}

func readSnapshot(t *testing.T, s *Snapshot) {
	s.ClusteringColumns()
	if s.NumRows() < skip.Unknown {
		t.Errorf("it has %d rows", s.NumRows())
	}
	for _, leaf := range summariesOf(s.Fields()) {
		s.Bounds(skip.Column{Path: leaf.Path, Type: leaf.typ})
	}
	for _, f := range s.Fields() {
		if s.StoredField(f); s.IsPartitionColumn(f.Name) {
			_, err := s.PartitionValues(f.Name)
			fuzzcheck.Error(t, err, fuzzedTable)
		}
	}
	for i := range s.NumFiles() {
		rows, err := s.Deletions(t.Context(), i)
		if fuzzcheck.Error(t, err, fuzzedTable); rows != nil && rows.GetCardinality() != uint64(s.File(i).Deleted) {
			t.Errorf("%v for %+v", rows, s.File(i))
		}
	}
}

func TestCheckpointsThatRepeatThemselvesAreRefused(t *testing.T) {
	defer vector.LimitDecoded(8 << 20)()
	adds := vector.NewBuilder(nil, addType, 1)
	appendAdd(adds, AddFile{Path: strings.Repeat("a", 100)})
	repeated := parquetOf(t, checkpointFields[:1], "zstd", batch(adds.Vector().Repeat(0, 1<<15)), 8)
	sidecar := `{"sidecar":{"path":"s.parquet"}}` + "\n"
	for reason, files := range map[string]map[string][]byte{
		"memory limit": {versionPrefix(0) + ".checkpoint.parquet": repeated},
		"twice": {
			versionPrefix(0) + ".checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json": []byte(sidecar + sidecar),
			sidecarDir + "s.parquet": parquetOf(t, checkpointFields[:1], "zstd", batch(adds.Vector()), 1),
		},
	} {
		if _, err := logsOf(files).Latest(t.Context(), fuzzedTable); !strings.Contains(fmt.Sprint(err), reason) {
			t.Errorf("got %v, want %s", err, reason)
		}
	}
}
