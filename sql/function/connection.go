package function

import (
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/types/datetime"
	"github.com/deltasql/deltasql/vector"
)

// sparkVersion is the release of Spark whose answers the spark dialect gives.
const sparkVersion = "4.1.2"

func init() {
	text := func(names, help string, get func(env *Env) string) entry {
		return envEntry(names, help, func(env *Env) *vector.Vector { return vector.OfStrings(types.String, get(env)) })
	}
	register("connection",
		text("current_user user session_user", "Gives the name of the connected user.", func(env *Env) string { return env.User }),
		text("current_catalog", "Gives the name of the current catalog.", func(env *Env) string { return env.Catalog }),
		text("current_schema", "Gives the name of the current schema.", func(env *Env) string { return env.Schema }),
		text("current_database", "Gives the name of the current catalog, or in the spark dialect of the current schema.", func(env *Env) string {
			if env.Spark {
				return env.Schema
			}
			return env.Catalog
		}),
		text("version", "Describes the server's version, in Spark's form in the spark dialect.", func(env *Env) string {
			if env.Spark {
				return sparkVersion + " deltasql"
			}
			return env.Version
		}),
		text("current_timezone", "Gives the connection's time zone.", func(env *Env) string { return env.Zone.String() }),
		envEntry("current_timestamp now", "Gives the instant at which the statement began.", func(env *Env) *vector.Vector {
			return vector.Of(types.Timestamp, env.Now)
		}),
		envEntry("localtimestamp", "Gives the time on the connection's clock when the statement began.", func(env *Env) *vector.Vector {
			return vector.Of(types.TimestampNTZ, datetime.ToLocal(env.Now, env.Zone))
		}),
		envEntry("current_date curdate", "Gives the date in the connection's time zone when the statement began.", func(env *Env) *vector.Vector {
			day, _ := datetime.Split(datetime.ToLocal(env.Now, env.Zone))
			return vector.Of(types.Date, day)
		}),
	)
}

// envEntry is a function without arguments whose value is fixed for the statement.
func envEntry(names, help string, get func(env *Env) *vector.Vector) entry {
	return entry{names: names, usage: "()", help: help, scalar: func(call *Call) (*Scalar, error) {
		call.Env.varies(call.Name + "()")
		v := get(call.Env)
		return fixedBody(v).scalar(v.Type), nil
	}}
}

// constantEntry is a function without arguments whose value is the same in every statement.
func constantEntry(names, help string, v *vector.Vector) entry {
	return entry{names: names, usage: "()", help: help, scalar: signature(v.Type, fixedBody(v))}
}
