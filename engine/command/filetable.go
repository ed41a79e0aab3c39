package command

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/command/access"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/parser"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/listing"
	"github.com/deltasql/deltasql/types"
)

func isFileFormat(name string) bool {
	return name == "csv" || name == "json" || name == "text" || name == "parquet"
}

// createFileTable gives a name to plain files, as a table or a temporary view. It changes none of them.
func (e *Env) createFileTable(s *ast.CreateTable) (*Command, error) {
	location, err := declaredLocation(s)
	if err == nil {
		err = checkFileClauses(s, location)
	}
	if err != nil {
		return nil, sqlerr.Locate(err, s.Position())
	}
	run := func(register func(context.Context, *ast.CreateTable, []string, string) error) func(context.Context) error {
		return func(ctx context.Context) error {
			parts, err := e.parts(ctx, s.Name)
			if err == nil {
				err = register(ctx, s, foldName(s.Name, parts), location)
			}
			return sqlerr.Locate(err, s.Name.Position())
		}
	}
	if s.Temporary {
		return local("CREATE VIEW", run(e.registerTempFiles))
	}
	return definition("CREATE TABLE", run(e.registerFiles))
}

func checkFileClauses(s *ast.CreateTable, location string) error {
	refuse := func(what string) *sqlerr.Error { return sqlerr.Unsupported("USING %s %s", s.Using, what) }
	switch {
	case !isFileFormat(s.Using):
		return sqlerr.Unsupported("USING %s in this place", s.Using).WithHint("The formats of plain files are csv, json, text and parquet.")
	case s.Query != nil:
		return refuse("with AS SELECT").WithHint("Leave out USING for a Delta table, or write files with INSERT OVERWRITE DIRECTORY.")
	case location == "":
		return refuse("without a LOCATION or the option path").WithHint("Leave out USING for a new table, which is stored as Delta.")
	case s.Like != nil, s.ClusterBy != nil:
		return refuse("with LIKE or CLUSTER BY")
	case s.Constraints != nil || slices.ContainsFunc(s.Columns, func(c *ast.ColumnDef) bool {
		return c.NotNull || c.Default != nil || c.Generated != nil || c.Identity != nil
	}):
		return refuse("with constraints, NOT NULL, defaults or generated columns").WithHint("Load the files into a Delta table with COPY INTO.")
	}
	return nil
}

func (e *Env) registerFiles(ctx context.Context, s *ast.CreateTable, parts []string, location string) error {
	if path, _ := resolve.Path(parts); path != nil {
		return sqlerr.Unsupported("USING %s for a table that is named by a path", s.Using)
	}
	name, existing, err := e.newName(ctx, parts, s.Name.Pos)
	if err != nil {
		return err
	}
	if proceed, err := e.checkCreation(s, name, existing != nil); !proceed {
		return err
	}
	if existing != nil && existing.Files == nil {
		return sqlerr.New(sqlerr.WrongObjectType, "WRONG_COMMAND_FOR_OBJECT_TYPE", "Plain files cannot replace %s, which is a Delta table or a view.", name).WithHint("Drop it first.")
	}
	root := listing.Root(location)
	if err := e.checkOutsideWarehouse(root); err != nil {
		return err
	}
	access.Admit(ctx, root, false, false) // Authorize has seen to the grant
	entry := e.successor(catalog.KindExternal, name, existing)
	if err := e.defineFiles(ctx, s, entry, location); err != nil {
		return err
	}
	return e.Txn.Names().Put(entry)
}

func (e *Env) registerTempFiles(ctx context.Context, s *ast.CreateTable, name []string, location string) error {
	if e.Temp.Views.Get(name) != nil && s.IfNotExists {
		return e.skip(name, "already exists")
	}
	if err := e.checkTempViewName(name, s.Replace); err != nil {
		return err
	}
	if err := e.RequireFiles(ctx, location); err != nil {
		return err
	}
	entry := e.NewEntry(catalog.KindView, name)
	if err := e.defineFiles(ctx, s, entry, location); err != nil {
		return err
	}
	entry.View = e.body("")
	entry.View.Columns = entry.Files.Columns
	e.Temp.Views.Set(name[0], &resolve.Temporary{Entry: entry})
	return nil
}

// defineFiles settles the columns once, as Spark does, and so also tries the options.
func (e *Env) defineFiles(ctx context.Context, s *ast.CreateTable, entry *catalog.Entry, location string) (err error) {
	entry.Location, entry.Comment = location, orEmpty(s.Comment)
	if entry.Properties, err = properties(s.Properties); err != nil {
		return err
	}
	source := &resolve.FileSource{Location: location, Format: s.Using, Options: optionMap(s.Options)}
	dropOptions(source.Options, "path")
	var declared []types.Field
	for _, column := range s.Columns {
		declared = append(declared, declaredField(column))
	}
	var partitions []string
	for _, column := range s.PartitionedBy {
		partitions = append(partitions, column.Name)
	}
	if source.Types = declared; slices.ContainsFunc(declared, func(f types.Field) bool { return !containsFold(partitions, f.Name) }) {
		source.Schema = declared
	}
	files, err := e.ListFiles(ctx, source)
	if source.Schema != nil && sqlerr.HasClass(err, "PATH_NOT_FOUND") {
		e.Notice("There is nothing at " + location + " yet.")
	} else if err != nil {
		return err
	}
	if partitions, err = directoryKeys(files, partitions); err != nil {
		return err
	}
	table, err := e.OpenFiles(ctx, source, files)
	if err != nil {
		return err
	}
	// From now on the stored columns say what these did.
	dropOptions(source.Options, "schema", "schemaHints")
	entry.Files = &catalog.Files{Format: s.Using, Options: source.Options}
	return storeFileColumns(entry.Files, table.Fields(), declared, partitions)
}

// directoryKeys returns the keys of the files' key=value directories, which must be any that are declared.
func directoryKeys(files []listing.File, declared []string) (keys []string, err error) {
	if len(files) == 0 {
		return declared, nil
	}
	for _, partition := range files[0].Partitions {
		keys = append(keys, partition.Key)
	}
	if declared != nil && !slices.EqualFunc(keys, declared, strings.EqualFold) {
		return nil, sqlerr.New("KD009", "CONFLICTING_PARTITION_COLUMN_NAMES", "The table is to be partitioned by %s, but the directories of the file %s give %s.",
			nameList(declared), files[0].Path, nameList(keys))
	}
	return keys, nil
}

// storeFileColumns puts the partition columns last, and keeps what was declared of any column.
func storeFileColumns(stored *catalog.Files, found, declared []types.Field, partitions []string) (err error) {
	fields := slices.DeleteFunc(slices.Clone(found), func(f types.Field) bool { return containsFold(partitions, f.Name) })
	known := slices.Concat(declared, found)
	for _, name := range partitions {
		i := types.FieldIndex(known, name)
		if i < 0 {
			return noColumn(name, found)
		}
		fields, stored.PartitionColumns = append(fields, known[i]), append(stored.PartitionColumns, known[i].Name)
	}
	for i, f := range fields {
		fields[i] = known[types.FieldIndex(known, f.Name)]
	}
	stored.Columns, err = viewColumns(nil, fields)
	return err
}

func describeFileTable(o *resolve.Object) (*description, error) {
	entry := o.Entry
	fields, err := resolve.FileFields(entry.Files)
	kind := "EXTERNAL"
	if o.IsView() {
		kind = "VIEW"
	}
	return &description{fields: fields, partitions: entry.Files.PartitionColumns, comment: entry.Comment, properties: entry.Properties, details: [][2]string{
		{"Name", o.Name.Dotted()}, {"Type", kind}, {"Comment", entry.Comment}, {"Location", entry.Location}, {"Provider", entry.Files.Format},
		{"Owner", entry.Owner}, {"Table Properties", propertyList(entry.Properties)}, {"Storage Properties", propertyList(entry.Files.Options)},
	}}, err
}

func (e *Env) createFileTableText(o *resolve.Object, d *description) string {
	var columns []string
	for _, f := range d.fields {
		columns = append(columns, e.fieldText(f, " "))
	}
	text := "CREATE TABLE " + o.Name.Dotted() + block(columns) + "\nUSING " + o.Files.Format + clause("\nOPTIONS", e.pairsBlock(o.Entry.Files.Options))
	if len(d.partitions) > 0 {
		text += "\nPARTITIONED BY " + nameList(d.partitions)
	}
	return text + e.commentClause("\n", d.comment) + "\nLOCATION " + parser.QuoteString(o.Location, e.dialect()) + e.propertiesClause(d.properties) + "\n"
}

// alterFileTable changes what the catalog keeps of such a table.
func (e *Env) alterFileTable(o *resolve.Object, action ast.AlterAction) (err error) {
	switch a := action.(type) {
	case *ast.SetComment, *ast.SetProperties, *ast.UnsetProperties:
		err = alterEntry(o.Entry, action)
	case *ast.AlterColumns:
		for _, change := range a.Changes {
			if err == nil {
				err = commentFileColumn(o.Entry.Files, change)
			}
		}
	default:
		err = fixedFileTable()
	}
	if err != nil {
		return err
	}
	return e.Txn.Names().Put(o.Entry)
}

func commentFileColumn(files *catalog.Files, change ast.ColumnChange) error {
	if change.Comment == nil || len(change.Column.Parts) > 1 || change != (ast.ColumnChange{Column: change.Column, Comment: change.Comment}) {
		return fixedFileTable()
	}
	return commentViewColumn(&catalog.View{Columns: files.Columns}, change)
}

func fixedFileTable() error {
	return sqlerr.Unsupported("This change to a table of plain files").WithHint("Define it anew with CREATE OR REPLACE TABLE, which leaves the files as they are.")
}
