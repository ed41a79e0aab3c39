package command

import (
	"context"
	"maps"
	"time"

	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta"
	"github.com/deltasql/deltasql/types"
)

var (
	textMap  = types.Map(types.String, types.String)
	textList = types.Array(types.String)
)

var detailFields = []types.Field{
	{Name: "format", Type: types.String},
	{Name: "id", Type: types.String},
	{Name: "name", Type: types.String},
	{Name: "description", Type: types.String},
	{Name: "location", Type: types.String},
	{Name: "createdAt", Type: types.Timestamp},
	{Name: "lastModified", Type: types.Timestamp},
	{Name: "partitionColumns", Type: textList},
	{Name: "clusteringColumns", Type: textList},
	{Name: "numFiles", Type: types.BigInt},
	{Name: "sizeInBytes", Type: types.BigInt},
	{Name: "properties", Type: textMap},
	{Name: "minReaderVersion", Type: types.Int},
	{Name: "minWriterVersion", Type: types.Int},
	{Name: "tableFeatures", Type: textList},
}

var historyFields = []types.Field{
	{Name: "version", Type: types.BigInt},
	{Name: "timestamp", Type: types.Timestamp},
	{Name: "userId", Type: types.String},
	{Name: "userName", Type: types.String},
	{Name: "operation", Type: types.String},
	{Name: "operationParameters", Type: textMap},
	{Name: "job", Type: types.Struct(TextFields("jobId", "jobName", "jobRunId", "runId", "jobOwnerId", "triggerType")...)},
	{Name: "notebook", Type: types.Struct(TextFields("notebookId")...)},
	{Name: "clusterId", Type: types.String},
	{Name: "readVersion", Type: types.BigInt},
	{Name: "isolationLevel", Type: types.String},
	{Name: "isBlindAppend", Type: types.Boolean},
	{Name: "operationMetrics", Type: textMap},
	{Name: "userMetadata", Type: types.String},
	{Name: "engineInfo", Type: types.String},
}

func (e *Env) describeDetail(s *ast.DescribeDetail) (*Command, error) {
	return Listing(detailFields, func(ctx context.Context) ([]Row, error) {
		o, err := e.deltaTable(ctx, s.Table, "DESCRIBE DETAIL")
		if err != nil {
			return nil, err
		}
		snapshot, err := e.Snapshot(ctx, o)
		if err != nil {
			return nil, sqlerr.Locate(err, s.Table.Position())
		}
		return []Row{detailRow(o, snapshot)}, nil
	}), nil
}

func detailRow(o *resolve.Object, snapshot *delta.Snapshot) Row {
	metadata, protocol := snapshot.Metadata(), snapshot.Protocol()
	name := metadata.Name
	if o.Entry != nil {
		name = o.Name.Dotted()
	}
	var created, modified any
	if metadata.CreatedTime != 0 {
		created = time.UnixMilli(metadata.CreatedTime)
	}
	if snapshot.Version() >= 0 {
		modified = snapshot.ModTime().Truncate(time.Millisecond)
	}
	properties := map[string]string{}
	maps.Copy(properties, metadata.Properties)
	return Row{
		"delta", metadata.ID, nullIfEmpty(name), nullIfEmpty(metadata.Description), o.Location, created, modified,
		snapshot.PartitionColumns(), snapshot.ClusteringColumns(), int64(snapshot.NumFiles()), snapshot.SizeInBytes(), properties,
		int64(protocol.MinReaderVersion), int64(protocol.MinWriterVersion), protocol.Features(),
	}
}

func (e *Env) describeHistory(s *ast.DescribeHistory) (*Command, error) {
	return Listing(historyFields, func(ctx context.Context) ([]Row, error) {
		o, err := e.deltaTable(ctx, s.Table, "DESCRIBE HISTORY")
		if err != nil {
			return nil, err
		}
		// The history of a table whose rows cannot be read is still of use.
		snapshot, err := e.Snapshot(ctx, o)
		if err != nil && !sqlerr.HasClass(err, "DELTA_UNSUPPORTED_FEATURES_FOR_READ") {
			return nil, sqlerr.Locate(err, s.Table.Position())
		}
		if err == nil && snapshot.Version() < 0 {
			return nil, nil
		}
		limit := -1
		if s.Limit != nil {
			limit = *s.Limit
		}
		entries, err := e.Logs.History(ctx, o.Location, limit)
		rows := make([]Row, len(entries))
		for i, h := range entries {
			rows[i] = Row{
				h.Version, h.Timestamp, nullIfEmpty(h.UserID), nullIfEmpty(h.UserName), nullIfEmpty(h.Operation),
				h.OperationParameters, h.Job, h.Notebook, nullIfEmpty(h.ClusterID), nullIfNil(h.ReadVersion),
				nullIfEmpty(h.IsolationLevel), nullIfNil(h.IsBlindAppend), h.OperationMetrics,
				nullIfEmpty(h.UserMetadata), nullIfEmpty(h.EngineInfo),
			}
		}
		return rows, err
	}), nil
}
