package spark

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/sql/exec"
	"github.com/deltasql/deltasql/sql/plan"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// hadoopURI spells a location as Hadoop's file systems know it.
func hadoopURI(location string) string {
	if rest, found := strings.CutPrefix(location, "s3://"); found {
		return "s3a://" + rest
	}
	if strings.Contains(location, "://") {
		return location
	}
	return "file:/" + strings.TrimPrefix(location, "/")
}

func (t *translator) scan(n *plan.Scan) string {
	if exec.IsInMemory(n.Table) {
		return t.refuse("A query that reads both %s, which only this server has, and other tables", n.Table.Name())
	}
	parts, ok, err := t.runtime.FilesOf(t.ctx, n)
	if err != nil {
		return t.fail(err)
	} else if !ok {
		return t.refuse("A scan of %s, whose rows are not in Parquet files,", n.Table.Name())
	}
	var queries []string
	for _, part := range parts {
		if len(part.Files) > 0 {
			queries = append(queries, t.scanFiles(n, part))
		}
	}
	if queries == nil {
		return t.noRows(n.Output())
	}
	return strings.Join(queries, "\nUNION ALL\n")
}

// fileScan joins the rows of files to what the log says of each file, and to its deleted rows.
type fileScan struct {
	*translator
	files exec.ScanFiles
	// data is the files themselves, and facts has a row for each.
	data, facts Input
	// unknownFile fails the query.
	unknownFile string
}

func (t *translator) scanFiles(n *plan.Scan, files exec.ScanFiles) string {
	s := &fileScan{translator: t, files: files, data: Input{Name: t.fresh("data")}, facts: Input{Name: t.fresh("files"), Rows: &vector.Batch{Len: len(files.Files)}}}
	s.unknownFile = t.raise(Refusal("A path of %s, which Spark spells in another way,", n.Table.Name()))
	s.listPaths(n.Table.Name())
	items := t.define(n.Columns, func(i int) string { return s.value(n.Columns[i], files.Columns[i]) })
	from, conds, live := s.data.Name, t.exprs(n.Filters), ""
	deleted := s.deletedWords()
	// A change feed can list a file several times. It is read once, and the join repeats its rows.
	if len(s.facts.Fields) > 0 || deleted != nil || len(s.data.Paths) < len(files.Files) {
		from += " LEFT JOIN " + s.facts.Name + " ON " + s.metadata("file_path") + " = uri"
		s.addFact("uri", s.uris())
		s.addFact("number", vector.Wrap(types.Int, vector.Sequence(nil, 0, len(files.Files)), nil))
		t.inputs = append(t.inputs, s.facts)
		live = s.ifKnown("true")
	}
	if deleted != nil {
		index := s.metadata("row_index")
		from += " LEFT JOIN " + deleted.Name + " ON number = deleted_file AND shiftright(" + index + ", 6) = deleted_word"
		live += " AND (deleted_bits IS NULL OR (shiftright(deleted_bits, CAST(" + index + " & 63 AS INT)) & 1) = 0)"
		t.inputs = append(t.inputs, *deleted)
	}
	if live != "" {
		name := t.fresh("live")
		items = append(items, live+" AS "+name)
		for i, filter := range n.Filters {
			if deleted != nil && plan.CanFail(filter) {
				conds[i] = choose(name, conds[i], "false") // a deleted row must raise no error
			}
		}
		conds = append(conds, name)
	}
	s.finishData(n.Table.Name())
	query := t.selectList(items) + " FROM " + from
	if len(conds) == 0 && n.FilterOnly == 0 {
		return query
	}
	return t.selectList(t.keep(n.Output())) + " FROM " + nested(query) + clause("\nWHERE ", conds, " AND ")
}

func (s *fileScan) listPaths(table string) {
	seen := map[string]bool{}
	for _, f := range s.files.Files {
		// Spark would pass over these without a word.
		name := path.Base(f.Path)
		if strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") || strings.HasSuffix(name, "._COPYING_") {
			s.refuse("The file %s of %s, whose name Spark takes for that of a hidden one,", name, table)
		}
		if !seen[f.Path] {
			seen[f.Path], s.data.Paths = true, append(s.data.Paths, hadoopURI(f.Path))
		}
	}
}

// uris are the files' values of _metadata.file_path.
func (s *fileScan) uris() *vector.Vector {
	b := vector.NewBuilder(nil, types.String, len(s.files.Files))
	for _, f := range s.files.Files {
		uri := exec.FileURI(f.Path)
		if strings.Contains(uri, "://") {
			uri = hadoopURI(uri)
		}
		b.AppendString(uri)
	}
	return b.Vector()
}

func (s *fileScan) finishData(table string) {
	if types.FieldIndex(s.data.Fields, "_metadata") >= 0 && len(s.facts.Fields) > 0 {
		s.refuse("The column _metadata of %s", table)
	}
	if s.data.Fields == nil {
		// Given no schema, Spark would infer one.
		s.data.Fields = []types.Field{{Name: "_deltasql_absent", Type: types.Int}}
	}
	if s.data.Columns == nil {
		s.data.Columns = []string{"1 AS one"}
	}
	s.inputs = append(s.inputs, s.data)
}

func (s *fileScan) metadata(field string) string {
	if item := "_metadata." + field + " AS " + field; !slices.Contains(s.data.Columns, item) {
		s.data.Columns = append(s.data.Columns, item)
	}
	return field
}

func (s *fileScan) addFact(name string, values *vector.Vector) string {
	s.facts.Fields = append(s.facts.Fields, types.Field{Name: name, Type: values.Type})
	s.facts.Rows.Cols = append(s.facts.Rows.Cols, values.Flat(nil))
	return s.ifKnown(name)
}

// ifKnown keeps a file whose path found no facts from passing for one without partition values or deleted
// rows. Every fact needs it, or a filter on one would make the join an inner one, and drop the file.
func (s *fileScan) ifKnown(value string) string {
	return choose("number IS NULL", s.unknownFile, value)
}

func (s *fileScan) value(c *plan.Column, source exec.ColumnSource) string {
	switch {
	case source.Tracked:
		return s.refuse("A row's id or commit version")
	case c.Type.Kind == types.KindNull:
		return "NULL"
	case source.Stored != nil:
		name := s.column(c)
		s.data.Fields = append(s.data.Fields, *source.Stored)
		s.data.Columns = append(s.data.Columns, s.identifier(source.Stored.Name)+" AS "+name)
		if c.Type.IsNested() {
			return s.cast(name, c.Type) // the fields of structs get their logical names
		}
		return name
	case source.PerFile == nil:
		return s.metadata("row_index")
	case c.Type.Kind != types.KindStruct:
		return s.addFact(s.column(c), source.PerFile)
	}
	return s.structOf(c.Type, func(i int) string {
		if c.Type.Fields[i].Name == "row_index" {
			return s.metadata("row_index")
		}
		return s.addFact(fmt.Sprintf("%s_field%d", s.column(c), i), source.PerFile.Field(nil, i))
	})
}

// deletedWords returns the deletion vectors as words of 64 bits, without those that are 0, or nil.
func (s *fileScan) deletedWords() *Input {
	var files []int32
	var words, bits []int64
	for file, deleted := range s.files.Deleted {
		if deleted == nil {
			continue
		}
		last := int64(-1)
		for rows := deleted.Iterator(); rows.HasNext(); {
			row := rows.Next()
			if word := int64(row >> 6); word != last {
				last, files, words, bits = word, append(files, int32(file)), append(words, word), append(bits, 0)
			}
			bits[len(bits)-1] |= 1 << (row & 63)
		}
		if len(words) > maxDeletedWords {
			s.fail(Refusal("A table with this many rows in deletion vectors").WithHint("OPTIMIZE or REORG TABLE ... APPLY (PURGE) removes them."))
			return nil
		}
	}
	if files == nil {
		return nil
	}
	return &Input{
		Name:   s.fresh("deleted"),
		Fields: []types.Field{{Name: "deleted_file", Type: types.Int}, {Name: "deleted_word", Type: types.BigInt}, {Name: "deleted_bits", Type: types.BigInt}},
		Rows:   &vector.Batch{Len: len(files), Cols: []*vector.Vector{vector.Of(types.Int, files...), vector.Of(types.BigInt, words...), vector.Of(types.BigInt, bits...)}},
	}
}

// maxDeletedWords, at 20 bytes each, keeps a request under the 128 MiB that Spark takes by default.
const maxDeletedWords = 5_000_000
