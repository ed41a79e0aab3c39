package settings

import (
	"math"
	"slices"
)

// The settings that other packages read or set.
const (
	ANSI                 = "spark.sql.ansi.enabled"
	ApplicationName      = "application_name"
	AppID                = "spark.databricks.delta.write.txnAppId"
	AppVersion           = "spark.databricks.delta.write.txnVersion"
	AutoMerge            = "spark.databricks.delta.schema.autoMerge.enabled"
	DefaultIsolation     = "default_transaction_isolation"
	DefaultReadOnly      = "default_transaction_read_only"
	Dialect              = "dialect"
	Engine               = "engine"
	Isolation            = "transaction_isolation"
	MapKeyDedupPolicy    = "spark.sql.mapKeyDedupPolicy"
	MinMessages          = "client_min_messages"
	OverwriteMode        = "spark.sql.sources.partitionOverwriteMode"
	ReadOnly             = "transaction_read_only"
	SessionAuthorization = "session_authorization"
	RecursionLevels      = "spark.sql.cteRecursionLevelLimit"
	Skipping             = "deltasql.skipping"
	TimeZone             = "TimeZone"
	UserMetadata         = "spark.databricks.delta.commitInfo.userMetadata"
)

const (
	conformingStrings = "standard_conforming_strings"
	searchPath        = "search_path"
	statementTimeout  = "statement_timeout"
)

// PostgresVersion is the release whose protocol and catalog clients should expect.
const PostgresVersion = "15.0"

type definition struct {
	name    string
	initial string
	// parse is nil for a setting that cannot be changed.
	parse parser
	// reported says that clients are told of each change.
	reported bool
	help     string
}

const noEffect = "Accepted for PostgreSQL's clients; it has no effect."

var isolationLevel = oneOf("read uncommitted", "read committed", "repeatable read", "serializable")

var definitions = slices.Concat(upkeepDefinitions, []definition{
	{Dialect, "default", oneOf("default", "spark"), false, "How quotes, backslashes and PostgreSQL's forms are read."},
	{Engine, "local", oneOf("local", "spark"), false, "Whether queries run on this server or on its Spark cluster."},
	{TimeZone, "UTC", zone, true, "The time zone of timestamps. Also called spark.sql.session.timeZone."},
	{ANSI, "true", boolean("true", "false"), false, "Whether overflow and bad casts are errors."},
	{MapKeyDedupPolicy, "EXCEPTION", oneOf("EXCEPTION", "LAST_WIN"), false, "Whether a map given a key twice is an error or keeps the later value."},
	{OverwriteMode, "STATIC", oneOf("STATIC", "DYNAMIC"), false, "Whether INSERT OVERWRITE replaces all that it names, or only the partitions that it writes."},
	{UserMetadata, "", anyText, false, "Text recorded in the history of each table that is written."},
	{AutoMerge, "false", boolean("true", "false"), false, "Whether INSERT and MERGE add the columns that their target lacks."},
	{AppID, "", anyText, false, "With txnVersion, makes a write do nothing if the table has had it already."},
	{AppVersion, "", writeNumber, false, "The number of the next write of the application txnAppId."},
	{searchPath, `"default"`, schemaList, false, "The schemas in which names are looked up. USE sets it too."},
	{statementTimeout, "0", duration, false, "Cancels a statement that runs longer. 0 means never."},
	{RecursionLevels, "100", integer(1, math.MaxInt32), false, "How many levels a recursive query may have, unless it says MAX RECURSION LEVEL."},
	{Skipping, "on", onOff, false, "Whether scans pass over files, row groups and pages that cannot match. It changes no result."},
	{DefaultIsolation, "read committed", isolationLevel, false, "The isolation level of new transactions."},
	{DefaultReadOnly, "off", onOff, true, "Whether new transactions refuse writes."},
	{Isolation, "", isolationLevel, false, "The isolation level of this transaction."},
	{ReadOnly, "", onOff, false, "Whether this transaction refuses writes."},
	{MinMessages, "notice", oneOf("debug5", "debug4", "debug3", "debug2", "debug1", "debug", "log", "info", "notice", "warning", "error"), false, "The lowest level of notice that is sent."},
	{ApplicationName, "", anyText, true, "The client's name for itself."},
	{"client_encoding", "UTF8", encoding, true, "The encoding of text, which is always UTF8."},
	{"DateStyle", "ISO, MDY", dateStyle, true, "How dates are sent, which is always ISO."},
	{"IntervalStyle", "postgres", oneOf("postgres"), true, "How intervals are sent."},
	{"bytea_output", "hex", oneOf("hex"), false, "How binary values are sent as text."},
	{"extra_float_digits", "1", integer(-15, 3), false, "Accepted; floating-point numbers are always sent exactly."},
	{conformingStrings, "", onOff, true, "Off in the spark dialect, where a backslash is an escape."},
	{"role", "none", oneOf("none"), false, "The role whose rights are used instead of the user's own."},
	{"password_encryption", "scram-sha-256", oneOf("scram-sha-256"), false, "How passwords are stored."},
	{"default_table_access_method", "delta", oneOf("delta"), false, "The format of new tables."},
	{"default_tablespace", "", oneOf(""), false, noEffect},
	{"check_function_bodies", "on", onOff, false, noEffect},
	{"escape_string_warning", "on", onOff, false, noEffect},
	{"geqo", "off", onOff, false, noEffect},
	{"jit", "off", onOff, false, noEffect},
	{"row_security", "on", onOff, false, noEffect},
	{"synchronize_seqscans", "on", onOff, false, noEffect},
	{"synchronous_commit", "on", anyText, false, "Accepted; every commit is durable before it is acknowledged."},
	{"lock_timeout", "0", duration, false, "Accepted; transactions hold no locks."},
	{"idle_in_transaction_session_timeout", "0", duration, false, "Accepted; an idle transaction blocks nobody."},
	{"lc_monetary", "C", anyText, false, noEffect},
	{"lc_messages", "C", anyText, false, noEffect},
	{"work_mem", "4MB", anyText, false, noEffect},
	{"xmloption", "content", oneOf("content", "document"), false, noEffect},
	{"server_version", PostgresVersion, nil, true, "The PostgreSQL release that deltasql speaks as."},
	{"server_version_num", "150000", nil, false, "server_version as a number."},
	{"server_encoding", "UTF8", nil, true, "The encoding of stored text."},
	{"lc_collate", "C", nil, false, "How strings sort: by their bytes."},
	{"lc_ctype", "C", nil, false, "How characters are classified."},
	{"integer_datetimes", "on", nil, true, "Whether binary timestamps are integers."},
	{"in_hot_standby", "off", nil, true, "Whether the server is a read-only replica."},
	{"is_superuser", "on", nil, true, "Whether the user is an administrator."},
	{SessionAuthorization, "", nil, true, "The user's name."},
	{"max_identifier_length", "255", nil, false, "The longest name of a table or schema."},
	{"max_index_keys", "32", nil, false, noEffect},
})

var aliases = map[string]string{"spark.sql.session.timezone": TimeZone, "ansi_mode": ANSI}
