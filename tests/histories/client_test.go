package histories

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/internal/testenv"
)

// hotKeys are the keys that statements fight over. An INSERT's key is its stamp, which is higher.
const hotKeys = 6

// client runs random transactions on one server, and records them.
type client struct {
	*round
	conn   *pgconn.PgConn
	server int
	random *rand.Rand

	recorded []*transaction
	current  *transaction
	// statements counts those that were sent.
	statements int
	// seen has the rows that the current transaction last read, until it writes them.
	seen map[*site]rows
}

func oneOf[T any](c *client, choices ...T) T { return choices[c.random.IntN(len(choices))] }

func (c *client) exec(sql string) (*pgconn.Result, error) {
	c.statements++
	result, err := testenv.LastResult(c.conn, sql)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", sql, err)
	}
	return result, nil
}

func refusal(err error) (state, message string) {
	if refused := new(pgconn.PgError); errors.As(err, &refused) {
		return refused.Code, refused.Message
	}
	return "", ""
}

func isVacuumed(err error) bool {
	_, message := refusal(err)
	return strings.HasPrefix(message, "[FAILED_READ_FILE.FILE_NOT_EXIST]")
}

// transact records what body does as one transaction, which its commits name in their userMetadata.
func (c *client) transact(level level, body func() error) bool {
	t := &transaction{id: c.stamps.Add(1), level: level}
	c.current, c.recorded, c.seen = t, append(c.recorded, t), map[*site]rows{}
	_, err := c.exec(fmt.Sprintf("SET spark.databricks.delta.commitInfo.userMetadata = '%d'", t.id))
	if err == nil && level != autocommit {
		_, err = c.exec("BEGIN ISOLATION LEVEL " + string(level))
	}
	if t.ending = c.now(); err == nil {
		err = body()
	}
	t.committed = err == nil && (level == autocommit || c.random.IntN(8) > 0)
	if level != autocommit {
		t.ending = c.now()
		_, endErr := c.exec(map[bool]string{true: "COMMIT", false: "ROLLBACK"}[t.committed])
		t.committed, err = t.committed && endErr == nil, cmp.Or(err, endErr)
	}
	t.end = c.now()
	if state, _ := refusal(err); state == "40001" {
		c.conflicts.Add(1)
	} else if err != nil && !errors.Is(err, errExpected) {
		c.t.Errorf("%v\n%v", err, t)
	}
	return t.committed
}

var errExpected = errors.New("the table was dropped, or vacuumed with no retention")

// do runs a statement on a table, and records it if it succeeds.
func (c *client) do(s *site, o *op, sql string) error {
	o.table, o.statement, o.start = s.name, c.statements, c.now()
	result, err := c.exec(sql)
	state, _ := refusal(err)
	switch o.end = c.now(); {
	case err == nil:
		o.count = result.CommandTag.RowsAffected()
		if o.kind == read {
			c.seen[s], o.saw = parseRows(result.Rows, s.name)
		}
	case s.dropped && state == "42P01":
		o.kind, o.saw, err = read, noTable, errExpected
	case s.vacuumed && isVacuumed(err):
		err = errExpected
	}
	// A VACUUM that fails may have left an entry in the history.
	if err == nil || o.saw == noTable || o.kind == upkeep {
		c.current.ops = append(c.current.ops, o)
	}
	return err
}

// parseRows takes the rows that have a label in their first column. The text shows a repeated key twice.
func parseRows(cells [][][]byte, label string) (found rows, text string) {
	found = rows{}
	for _, row := range cells {
		if string(row[0]) == label {
			key, _ := strconv.ParseInt(string(row[1]), 10, 64)
			if _, repeated := found[key]; repeated {
				text += fmt.Sprintf("(%d twice) ", key)
			}
			found[key], _ = strconv.ParseInt(string(row[2]), 10, 64)
		}
	}
	return found, text + found.String()
}

func (c *client) selection(s *site) string {
	return fmt.Sprintf("SELECT '%s', k, v FROM %s", s.name, s.spelling[c.server])
}

func (c *client) read(s *site) error { return c.do(s, &op{kind: read}, c.selection(s)) }

// readBoth reads two tables in one statement.
func (c *client) readBoth(pair []*site) error {
	statement, start := c.statements, c.now()
	result, err := c.exec(c.selection(pair[0]) + " UNION ALL " + c.selection(pair[1]))
	if err != nil {
		return err
	}
	for _, s := range pair {
		o := &op{kind: read, table: s.name, statement: statement, start: start, end: c.now()}
		c.seen[s], o.saw = parseRows(result.Rows, s.name)
		c.current.ops = append(c.current.ops, o)
	}
	return nil
}

func rowOf(o *op) string {
	return fmt.Sprintf("SELECT %dL AS k, %dL AS g, %dL AS v", o.key, o.key%groups, o.stamp)
}

func (c *client) write(s *site) error {
	o := &op{kind: oneOf(c, insert, insert, insert, updateKey, updateKey, upsert, upsert, upsert, updateGroup, deleteKey, deleteGroup),
		key: c.random.Int64N(hotKeys), stamp: c.stamps.Add(1)}
	name, value, where := s.spelling[c.server], fmt.Sprintf("(t.v * 31 + %d) %% %d", o.stamp, modulus), fmt.Sprint(" WHERE k = ", o.key)
	switch old, known := c.seen[s][o.key]; {
	case o.kind == insert:
		o.key = o.stamp
	case o.kind == updateGroup, o.kind == deleteGroup:
		o.key %= groups
		where = fmt.Sprint(" WHERE g = ", o.key)
	case known && c.current.keepsVersions():
		value = fmt.Sprint(mix(old, o.stamp)) // the client's own arithmetic, which only isolation keeps right
	}
	delete(c.seen, s)
	switch o.kind {
	case insert:
		return c.do(s, o, "INSERT INTO "+name+" (k, g, v) "+rowOf(o))
	case updateKey, updateGroup:
		return c.do(s, o, "UPDATE "+name+" t SET v = "+value+where)
	case upsert:
		return c.do(s, o, "MERGE INTO "+name+" t USING ("+rowOf(o)+") s ON t.k = s.k WHEN MATCHED THEN UPDATE SET v = "+value+
			" WHEN NOT MATCHED THEN INSERT (k, g, v) VALUES (s.k, s.g, s.v)")
	}
	return c.do(s, o, "DELETE FROM "+name+where)
}

// undoneWrite writes and goes back to a savepoint, which must leave no trace.
func (c *client) undoneWrite(s *site) error {
	if _, err := c.exec("SAVEPOINT s"); err != nil {
		return err
	}
	if err := c.write(s); err != nil {
		return err
	}
	c.current.ops[len(c.current.ops)-1].kind = undone
	_, err := c.exec("ROLLBACK TO s")
	return err
}

// define makes the table anew, with one row.
func (c *client) define(s *site, how kind) error {
	o := &op{kind: how, key: c.random.Int64N(hotKeys), stamp: c.stamps.Add(1)}
	if how == overwrite {
		return c.do(s, o, "INSERT OVERWRITE "+s.spelling[c.server]+" (k, g, v) "+rowOf(o))
	}
	verb := map[kind]string{create: "CREATE", replace: "REPLACE"}[how]
	return c.do(s, o, verb+" TABLE "+s.spelling[c.server]+" "+s.clauses+" AS "+rowOf(o))
}

func (c *client) maintain(s *site) error {
	name := s.spelling[c.server]
	vacuum := "VACUUM " + name
	switch {
	case s.vacuumed && s.path == "":
		vacuum += " RETAIN 0 HOURS"
	case s.vacuumed:
		vacuum += " LITE RETAIN 0 HOURS" // FULL would take the other process's uncommitted files
	}
	return c.do(s, &op{kind: upkeep}, oneOf(c, "OPTIMIZE "+name, "OPTIMIZE "+name, "OPTIMIZE "+name+" ZORDER BY (k)", vacuum, vacuum,
		fmt.Sprintf("ALTER TABLE %s ADD COLUMN c%d INT", name, c.stamps.Add(1)),
		fmt.Sprintf("ALTER TABLE %s SET TBLPROPERTIES ('stamp' = '%d')", name, c.stamps.Add(1))))
}

func (c *client) writeBoth(pair []*site) error {
	if err := c.write(pair[0]); err != nil {
		return err
	}
	return c.write(pair[1])
}

// several runs a few statements on the tables, which can be written together.
func (c *client) several(tables []*site) error {
	for range 2 + c.random.IntN(4) {
		step := oneOf(c, c.read, c.read, c.write, c.write, c.write, c.write, c.undoneWrite)
		if len(tables) == 2 && c.random.IntN(6) == 0 {
			step = func(*site) error { return c.readBoth(tables) }
		}
		if err := step(oneOf(c, tables...)); err != nil {
			return err
		}
	}
	return nil
}

// step runs one random transaction.
func (c *client) step() {
	own := c.managed[c.server]
	if c.oneCatalog {
		own = oneOf(c, c.managed[:]...)
	}
	s, level := oneOf(c, slices.Concat(c.shared, own)...), oneOf(c, readCommitted, repeatableRead, serializable)
	pair := oneOf(c, own[:2], []*site{own[1], own[0]})
	switch n := c.random.IntN(100); {
	case n < 25:
		c.transact(autocommit, func() error { return c.write(s) })
	case n < 35:
		c.transact(autocommit, func() error { return c.read(s) })
	case n < 45:
		c.transact(autocommit, func() error { return c.readBoth(pair) })
	case n < 54:
		c.transact(autocommit, func() error { return c.maintain(s) })
	case n < 57 && !s.dropped:
		c.transact(oneOf(c, autocommit, level), func() error { return c.define(s, oneOf(c, overwrite, replace)) })
	case n < 60:
		c.recreate(own[2])
	case n < 72:
		c.transact(level, func() error { return c.writeBoth(pair) })
	case n < 82:
		c.transact(level, func() error { return c.several(pair) })
	case s.dropped:
		c.transact(level, func() error { return c.write(s) })
	default:
		c.transact(level, func() error { return c.several([]*site{s}) })
	}
}

// recreate drops a managed table and makes another of its name, unless another client is doing so.
func (c *client) recreate(s *site) {
	if !s.recreating.TryLock() {
		return
	}
	defer s.recreating.Unlock()
	if c.transact(autocommit, func() error { return c.do(s, &op{kind: drop}, "DROP TABLE "+s.name) }) {
		s.lives[len(s.lives)-1].droppedBy = c.current.id
		c.create(s)
	}
}

func (c *client) create(s *site) {
	c.transact(autocommit, func() error { return c.define(s, create) })
	result, err := c.exec("SELECT location FROM (DESCRIBE DETAIL " + s.spelling[c.server] + ")")
	if err != nil {
		c.t.Error(err)
		return
	}
	s.lives = append(s.lives, life{location: string(result.Rows[0][0])})
}
