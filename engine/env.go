package engine

import (
	"context"
	"strconv"
	"time"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/command/resolve"
	"github.com/deltasql/deltasql/engine/history"
	"github.com/deltasql/deltasql/engine/settings"
	"github.com/deltasql/deltasql/engine/system"
	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sql/function"
	"github.com/deltasql/deltasql/txn"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
)

// newEnv starts a statement, or another attempt at one.
func (c *Conn) newEnv(ctx context.Context, params []*vector.Vector, paramTypes []*types.Type) *command.Env {
	return c.newEnvAt(ctx, resolve.Place{Catalog: c.settings.Catalog(), SearchPath: c.settings.Schemas()}, params, paramTypes)
}

func (c *Conn) newEnvAt(ctx context.Context, place resolve.Place, params []*vector.Vector, paramTypes []*types.Type) *command.Env {
	c.used = true
	c.txn.BeginStatement(txn.Modes{Explicit: c.status == InTransaction, Isolation: c.isolation()})
	scope := &resolve.Scope{
		Services: c.engine.services, Place: place,
		Txn: c.txn, Temp: &c.temp, User: c.user, Zone: c.Zone(), Notice: c.notice, Rights: c.rights,
	}
	c.txn.Authorize = scope.AuthorizeWrite
	if c.settings.Get(settings.Skipping) == "off" {
		services := *scope.Services
		services.Runtime, scope.Services = services.Runtime.WithoutSkipping(), &services
	}
	functions := &function.Env{
		ANSI: c.settings.Get(settings.ANSI) == "true", Spark: c.Dialect() == ast.DialectSpark, Zone: scope.Zone,
		Now: time.Now().UnixMicro(), User: c.user, Catalog: scope.Place.Catalog, Notice: c.notice,
		Version: "PostgreSQL " + settings.PostgresVersion + " (" + c.engine.product() + ")", ParseType: resolve.ParseSchema,
		Connections: c.connections(), LastKeyWins: c.settings.Get(settings.MapKeyDedupPolicy) == "LAST_WIN",
	}
	catalogs := c.systemFor(ctx, scope)
	scope.System, functions.System, functions.Privileges = catalogs, catalogs, catalogs.Privileges
	if schema, err := scope.CurrentSchema(ctx); err == nil {
		functions.Schema = schema.Name.Last()
	} else if len(scope.Place.SearchPath) > 0 {
		functions.Schema = scope.Place.SearchPath[0]
	}
	levels, _ := strconv.Atoi(c.settings.Get(settings.RecursionLevels))
	return &command.Env{
		RecursionLevels: levels, OnSpark: c.settings.Get(settings.Engine) == "spark", Spark: c.engine.cfg.Spark,
		Scope: scope, Function: functions, Params: params, ParamTypes: paramTypes, StatementID: history.RunOf(ctx).ID(),
		SkipRewrites: c.engine.cfg.SkipRewrites, DynamicOverwrite: c.settings.Get(settings.OverwriteMode) == "DYNAMIC",
		EngineInfo: c.engine.product(), UserMetadata: c.settings.Get(settings.UserMetadata), Use: c.settings.Use,
		MergeSchema: c.settings.Get(settings.AutoMerge) == "true", TableDefaults: c.settings.TableDefaults(),
		AppID: c.settings.Get(settings.AppID), AppVersion: c.settings.Get(settings.AppVersion),
		Upkeep: c.upkeepSettings(), Pipelines: c.engine.pipelines, Schedules: c.engine.schedules, ReadOnly: c.settings.Get(settings.ReadOnly) == "on",
	}
}

// systemFor returns the system catalog for one statement.
func (c *Conn) systemFor(ctx context.Context, scope *resolve.Scope) *system.Statement {
	return system.New(ctx, system.Connection{
		Scope: scope, History: c.engine.history, Settings: c.settings.Clone(), Configure: c.configured.add,
		Rows: map[string]func() []system.Row{"pg_stat_activity": c.activityRows, "pg_cursors": c.cursorRows},
	})
}
