package pgwire

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/vector"
	"github.com/deltasql/deltasql/wire/internal/codec"
)

// portal is a statement with its parameters. It lasts no longer than its transaction.
type portal struct {
	text     string
	prepared *engine.Statement
	params   []*vector.Vector
	formats  []codec.Format

	// ctx spans all the Execute messages that read the result.
	ctx    context.Context
	cancel context.CancelFunc
	// rows is nil until the first Execute.
	rows *cursor
}

// source returns the portal's text, or "" if there is no portal.
func (p *portal) source() string {
	if p == nil {
		return ""
	}
	return p.text
}

func unknownPortal(name string) error {
	return sqlerr.New("34000", "PORTAL_NOT_FOUND", "The portal %q does not exist.", name)
}

// Drivers prepare a statement again when they get this error, which they know by its SQLSTATE
// together with its routine or its words.
var errResultChanged = sqlerr.New(sqlerr.FeatureNotSupported, "RESULT_TYPE_CHANGED", "cached plan must not change result type").
	WithHint("The statement's columns have changed since it was prepared. Prepare it again.")

const replanRoutine = "RevalidateCachedQuery"

func sameColumns(a, b []types.Field) bool {
	return slices.EqualFunc(a, b, func(x, y types.Field) bool { return codec.OID(x.Type) == codec.OID(y.Type) })
}

func (c *conn) bind(msg *pgproto3.Bind) error {
	name := msg.DestinationPortal
	if name == "" {
		c.closePortal("")
	}
	if declared, _ := c.session.Cursor(name); declared != nil || c.portals[name] != nil {
		return sqlerr.New("42P03", "PORTAL_ALREADY_EXISTS", "The portal %q already exists.", name)
	}
	s := c.statements[msg.PreparedStatement]
	if s == nil {
		return unknownStatement(msg.PreparedStatement)
	}
	p := &portal{text: s.text}
	var err error
	if p.params, err = c.decodeParams(s, msg); err != nil {
		return err
	}
	if p.prepared, err = c.fitToParams(s, p.params); err != nil {
		return err
	}
	if p.prepared.Fields != nil {
		if p.formats, err = expandFormats(msg.ResultFormatCodes, len(p.prepared.Fields), "columns"); err != nil {
			return err
		}
	}
	if err := c.roomForPortal(name, p); err != nil {
		return err
	}
	p.ctx, p.cancel = context.WithCancel(c.ctx)
	c.portals[name] = p
	c.out.send(&pgproto3.BindComplete{})
	return nil
}

func (c *conn) decodeParams(s *statement, msg *pgproto3.Bind) ([]*vector.Vector, error) {
	if len(msg.Parameters) != len(s.paramOIDs) {
		return nil, protocolViolation("The statement has %d parameters, but %d values were bound.", len(s.paramOIDs), len(msg.Parameters))
	}
	formats, err := expandFormats(msg.ParameterFormatCodes, len(msg.Parameters), "parameters")
	params := make([]*vector.Vector, len(msg.Parameters))
	for i := 0; i < len(params) && err == nil; i++ {
		param := codec.Param{Number: i + 1, OID: s.paramOIDs[i], Format: formats[i], Raw: msg.Parameters[i]}
		params[i], err = codec.Decode(param, s.ParamTypes[i], c.session.Zone())
	}
	return params, err
}

// fitToParams prepares a query again if an interval is of another kind than was assumed, because
// its columns may follow: a date plus months is a date, but plus hours it is a timestamp.
func (c *conn) fitToParams(s *statement, params []*vector.Vector) (*engine.Statement, error) {
	actual, differs := make([]*types.Type, len(params)), false
	for i, param := range params {
		actual[i] = param.Type
		differs = differs || param.Type.IsInterval() && !param.Type.Equal(s.ParamTypes[i])
	}
	if !differs || s.Fields == nil {
		return s.Statement, nil
	}
	prepared, err := c.prepare(s.text, actual)
	if err == nil && s.described && !sameColumns(prepared.Fields, s.Fields) {
		err = sqlerr.New(sqlerr.DatatypeMismatch, "DATATYPE_MISMATCH.INTERVAL_PARAMETER",
			"An interval parameter of this kind changes the types of the columns that were described.").
			WithHint("Cast the parameter, as in CAST($1 AS INTERVAL YEAR TO MONTH), or cast the column.")
	}
	return prepared, err
}

// expandFormats gives each of n values its format. No code means text, and one code serves for all.
func expandFormats(codes []int16, n int, what string) ([]codec.Format, error) {
	for _, code := range codes {
		if code != codec.Text && code != codec.Binary {
			return nil, protocolViolation("There is no format with the code %d.", code)
		}
	}
	switch len(codes) {
	case 0:
		return make([]codec.Format, n), nil
	case 1:
		return slices.Repeat(codes, n), nil
	case n:
		return codes, nil
	}
	return nil, protocolViolation("There are %d formats for %d %s.", len(codes), n, what)
}

func (c *conn) execute(msg *pgproto3.Execute) error {
	p := c.portals[msg.Portal]
	if p == nil {
		return unknownPortal(msg.Portal)
	}
	c.cancelStatement.Store(&p.cancel)
	defer c.cancelStatement.Store(nil)
	// A portal that has failed, if only by a panic, cannot go on.
	failed := true
	defer func() {
		if failed {
			c.closePortal(msg.Portal)
		}
	}()
	switch {
	case p.rows == nil:
		if err := c.start(p); err != nil {
			return err
		}
	case c.session.Status() == engine.Failed:
		return sqlerr.New(sqlerr.FailedTransaction, "TRANSACTION_FAILED", "The transaction has failed, so only ROLLBACK can run.")
	case p.prepared.Fields == nil && !p.prepared.Empty:
		return sqlerr.New("55000", "PORTAL_ALREADY_RUN", "The portal %q has already been run.", msg.Portal)
	}
	err := c.fetch(p.rows, int(int32(msg.MaxRows)))
	failed = err != nil
	return err
}

func (c *conn) start(p *portal) error {
	// A client gets no answer before it sends Sync or Flush, so it is safe to wait for what follows.
	// If that is Sync, the engine can commit a write at once, and retry it if it loses a race.
	last := false
	if !p.prepared.CopiesIn() {
		next, _ := c.in.peek(p.ctx)
		_, last = next.(*pgproto3.Sync)
	}
	before := c.session.Status()
	result, err := c.session.Execute(p.ctx, p.prepared, p.params, last)
	if err != nil {
		return err
	}
	c.closePortalsIfEnded(before, p)
	switch {
	case result.CopyOut != nil:
		p.rows = &cursor{result: result}
	case result.Fields == nil || p.prepared.Fields == nil:
		// A change of dialect can give a write a row of counts, or take it away. That is no reason
		// to report an error for what may be committed.
		p.rows = &cursor{result: result, done: true}
	case !sameColumns(result.Fields, p.prepared.Fields):
		result.Close()
		err = errResultChanged
	default:
		p.rows = c.newCursor(result, p.formats)
	}
	return err
}

func (c *conn) closePortal(name string) {
	if p := c.portals[name]; p != nil {
		if delete(c.portals, name); name != "" {
			_ = c.keep(-p.size()) // giving back never fails
		}
		if p.rows != nil {
			p.rows.result.Close()
		}
		p.cancel()
	}
}

func (c *conn) closePortals(except *portal) {
	for name, p := range c.portals {
		if p != except {
			c.closePortal(name)
		}
	}
}

// closePortalsIfEnded closes the portals if a statement has just left a transaction that BEGIN
// started. It returns the new status.
func (c *conn) closePortalsIfEnded(before engine.Status, except *portal) engine.Status {
	now := c.session.Status()
	if before != engine.Idle && now == engine.Idle {
		c.closePortals(except)
	}
	return now
}
