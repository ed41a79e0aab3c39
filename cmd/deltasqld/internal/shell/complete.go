package shell

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/cmd/deltasqld/internal/render"
	"github.com/deltasql/deltasql/types"
)

// keywords are the common ones. With all of them, few beginnings would have one ending.
var keywords = strings.Fields(`ALTER ANALYZE AND ARRAY ASC BEGIN BETWEEN BIGINT BINARY BOOLEAN CASCADE CASE CAST CATALOG CATALOGS CLONE
	CLUSTER COLUMN COLUMNS COMMENT COMMIT CONSTRAINT COPY CREATE CROSS DATE DECIMAL DEFAULT DELETE DESC DESCRIBE DETAIL DISTINCT DOUBLE
	DROP ELSE END EXCEPT EXISTS EXPLAIN EXTENDED FALSE FROM FULL FUNCTION FUNCTIONS GRANT GROUP HAVING HISTORY INNER INSERT INT INTERSECT
	INTERVAL INTO JOIN LATERAL LEFT LIKE LIMIT LOCATION MATCHED MATERIALIZED MERGE NOT NULL OFFSET OPTIMIZE ORDER OUTER OVER OVERWRITE
	PARTITION PARTITIONED PIPELINE PIPELINES QUALIFY REFRESH RENAME REPLACE RESTORE REVOKE RIGHT ROLLBACK SCHEMA SCHEMAS SELECT SET SHOW
	STREAMING STRING STRUCT TABLE TABLES TBLPROPERTIES TEMPORARY THEN TIMESTAMP TRUE TRUNCATE UNION UPDATE USE USING VACUUM VALUES
	VERSION VIEW VIEWS WHEN WHERE WINDOW WITH ZORDER`)

const (
	nameCharacter = `[\pL\pN\pM_]`
	// beforeTable are the words that a table's name follows.
	beforeTable = `(?i)(?:\b(?:from|join|into|update|table|describe|optimize|vacuum|history|detail|using)|\\d\+?)\s+`
	// lookupTimeout bounds the wait at a key that cannot be interrupted.
	lookupTimeout = 3 * time.Second
)

var (
	begunName     = regexp.MustCompile(`((?:` + nameCharacter + `+\.)*)(\\?` + nameCharacter + `*)$`)
	expectsTable  = regexp.MustCompile(beforeTable + `$`)
	expectsSchema = regexp.MustCompile(`(?i)(?:\b(?:use|schema|(?:tables|views) in)|\\d[tvf])\s+$`)
	namedTable    = regexp.MustCompile(beforeTable + `(` + nameCharacter + `+(?:\.` + nameCharacter + `+)*)`)
	plainName     = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// complete returns the keywords and names that begin as the word before the cursor does.
func (p *Prompt) complete(ctx context.Context, text string, cursor int) (from int, words []string) {
	parts := begunName.FindStringSubmatch(text[:cursor])
	qualifier, begun, before := strings.TrimSuffix(parts[1], "."), parts[2], text[:cursor-len(parts[0])]
	offer := func(candidates []string, spell func(string) string) {
		for _, candidate := range candidates {
			if strings.HasPrefix(strings.ToLower(candidate), strings.ToLower(begun)) {
				words = append(words, spell(candidate))
			}
		}
	}
	asWord := func(word string) string { return word + " " }
	switch {
	case strings.HasPrefix(begun, `\`):
		offer(slices.AppendSeq(slices.Clone(otherCommands), maps.Keys(shorthands)), asWord)
	case strings.HasSuffix(before, `\format `):
		offer(render.Formats, asWord)
	case expectsSchema.MatchString(before):
		offer(p.lookUp(ctx, "SHOW SCHEMAS", 0), asName)
	case expectsTable.MatchString(before):
		offer(p.tablesIn(ctx, qualifier), func(name string) string { return asName(name) + " " })
		offer(p.parentsIn(ctx, qualifier), func(name string) string { return asName(name) + "." })
	default:
		for _, table := range namedTable.FindAllStringSubmatch(text, 8) {
			offer(p.lookUp(ctx, "SHOW COLUMNS IN "+table[1], 0), asName)
		}
	}
	if qualifier == "" && begun != "" && (len(words) == 0 || !expectsTable.MatchString(before) && !expectsSchema.MatchString(before)) {
		offer(keywords, func(keyword string) string {
			if begun == strings.ToLower(begun) {
				keyword = strings.ToLower(keyword)
			}
			return asWord(keyword)
		})
	}
	slices.Sort(words)
	return cursor - len(begun), slices.Compact(words)
}

func asName(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return types.Quote(name)
}

func (p *Prompt) tablesIn(ctx context.Context, schema string) []string {
	if schema == "" {
		return p.lookUp(ctx, "SHOW TABLES", 1)
	}
	if p.isCatalog(ctx, schema) {
		return nil
	}
	return p.lookUp(ctx, "SHOW TABLES IN "+schema, 1)
}

// parentsIn returns the catalogs and schemas with which a table's name can go on.
func (p *Prompt) parentsIn(ctx context.Context, qualifier string) []string {
	if qualifier == "" {
		return slices.Concat(p.lookUp(ctx, "SHOW SCHEMAS", 0), p.lookUp(ctx, "SHOW CATALOGS", 0))
	}
	if p.isCatalog(ctx, qualifier) {
		return p.lookUp(ctx, "SHOW SCHEMAS IN "+qualifier, 0)
	}
	return nil
}

func (p *Prompt) isCatalog(ctx context.Context, name string) bool {
	return slices.ContainsFunc(p.lookUp(ctx, "SHOW CATALOGS", 0), func(catalog string) bool { return strings.EqualFold(catalog, name) })
}

// lookUp returns a column of a query's result. A failure would end the user's transaction, so inside
// one the last answer has to do.
func (p *Prompt) lookUp(ctx context.Context, query string, column int) []string {
	if p.Conn.IsClosed() || p.inTransaction() {
		return p.names[query]
	}
	var names []string
	_ = p.interruptibly(ctx, func(ctx context.Context) error {
		ctx, release := context.WithTimeout(ctx, lookupTimeout+cancelPatience)
		defer release()
		defer time.AfterFunc(lookupTimeout, p.interrupt).Stop()
		result := p.Conn.ExecParams(ctx, query, nil, nil, nil, nil).Read()
		for _, row := range result.Rows {
			if column < len(row) {
				names = append(names, string(row[column]))
			}
		}
		return result.Err // what does not exist has no names
	})
	p.names[query] = names
	return names
}
