package pgwire

import (
	"context"
	"math"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/types"
	"github.com/deltasql/deltasql/wire/internal/codec"
)

// statement is what a Parse message makes.
type statement struct {
	*engine.Statement
	text      string
	paramOIDs []uint32
	// described is true once the client has been told of Fields, and so may rely on them.
	described bool
}

// source returns the statement's text, or "" if there is no statement.
func (s *statement) source() string {
	if s == nil {
		return ""
	}
	return s.text
}

func unknownStatement(name string) error {
	return sqlerr.New("26000", "PREPARED_STATEMENT_NOT_FOUND", "The prepared statement %q does not exist.", name)
}

func (c *conn) parse(msg *pgproto3.Parse) error {
	if msg.Name == "" {
		delete(c.statements, "")
	}
	if c.statements[msg.Name] != nil {
		return sqlerr.New("42P05", "PREPARED_STATEMENT_ALREADY_EXISTS", "The prepared statement %q already exists.", msg.Name)
	}
	if err := checkEncoding(msg.Query); err != nil {
		return err
	}
	declared := make([]*types.Type, len(msg.ParameterOIDs))
	for i, oid := range msg.ParameterOIDs {
		declared[i] = codec.Declared(oid)
	}
	prepared, err := c.prepare(msg.Query, declared)
	if err != nil {
		return err
	}
	if len(prepared.ParamTypes) > math.MaxUint16 {
		return sqlerr.New(sqlerr.LimitExceeded, "TOO_MANY_PARAMETERS", "A statement can have at most %d parameters.", math.MaxUint16)
	}
	s := &statement{Statement: prepared, text: msg.Query, paramOIDs: make([]uint32, len(prepared.ParamTypes))}
	copy(s.paramOIDs, msg.ParameterOIDs)
	for i, oid := range s.paramOIDs {
		if oid == 0 || oid == pgtype.UnknownOID {
			s.paramOIDs[i] = codec.OID(prepared.ParamTypes[i].Unbounded())
		}
	}
	if err := c.roomForStatement(msg.Name, s); err != nil {
		return err
	}
	c.statements[msg.Name] = s
	c.out.send(&pgproto3.ParseComplete{})
	return nil
}

func (c *conn) prepare(text string, paramTypes []*types.Type) (prepared *engine.Statement, err error) {
	err = c.cancelable(func(ctx context.Context) error {
		prepared, err = c.session.Prepare(ctx, text, paramTypes)
		return err
	})
	return prepared, err
}

func (c *conn) describe(msg *pgproto3.Describe) error {
	switch msg.ObjectType {
	case 'S':
		s := c.statements[msg.Name]
		if s == nil {
			return unknownStatement(msg.Name)
		}
		s.described = true
		c.out.send(&pgproto3.ParameterDescription{ParameterOIDs: s.paramOIDs})
		return c.sendDescription(s.Fields, make([]codec.Format, len(s.Fields)))
	case 'P':
		p := c.portals[msg.Name]
		if fields, binary := c.session.Cursor(msg.Name); p == nil && fields != nil {
			return c.sendDescription(fields, uniformFormats(len(fields), binary))
		}
		if p == nil {
			return unknownPortal(msg.Name)
		}
		return c.sendDescription(p.prepared.Fields, p.formats)
	}
	return protocolViolation("Describe is for a statement or a portal, not for %q.", msg.ObjectType)
}

// close succeeds for a name that does not exist, as the protocol demands.
func (c *conn) close(msg *pgproto3.Close) error {
	switch msg.ObjectType {
	case 'S':
		c.forgetStatement(msg.Name)
	case 'P':
		c.closePortal(msg.Name)
		c.session.CloseCursor(msg.Name)
	default:
		return protocolViolation("Close is for a statement or a portal, not for %q.", msg.ObjectType)
	}
	c.out.send(&pgproto3.CloseComplete{})
	return nil
}
