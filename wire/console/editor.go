package console

import (
	"math"
	"net/http"

	"github.com/deltasql/deltasql/engine"
)

// The routes of the SQL editor, whose connection lasts from one request to the next.

type editorRequest struct {
	Connection string
	Text       string
	// Whole asks for every row and every byte of a value, to be saved and not shown.
	Whole bool
}

var (
	shownLimits = limits{rows: 10_000, bytes: 16 << 20, cellBytes: 64 << 10}
	noLimits    = limits{rows: math.MaxInt, bytes: math.MaxInt, cellBytes: math.MaxInt}
)

func (s *Server) connect(w http.ResponseWriter, r *http.Request, user *login, _ struct{}) error {
	c, err := s.open(r, user, engine.ConnOptions{Settings: map[string]string{}})
	if err != nil {
		return err
	}
	c.busy.Lock()
	state := c.state()
	c.busy.Unlock()
	sendJSON(w, http.StatusOK, map[string]any{"connection": c.id, "state": state})
	return nil
}

func (s *Server) run(w http.ResponseWriter, r *http.Request, user *login, request editorRequest) error {
	c, err := s.connectionOf(user, request.Connection)
	if err != nil {
		return err
	}
	if request.Whole {
		return c.run(w, r, request.Text, noLimits)
	}
	return c.run(w, r, request.Text, shownLimits)
}

// cancel leaves the answer open, so that the editor learns whether the statement had committed.
func (s *Server) cancel(w http.ResponseWriter, _ *http.Request, user *login, request editorRequest) error {
	if c, err := s.connectionOf(user, request.Connection); err == nil {
		c.cancel()
	}
	sendJSON(w, http.StatusOK, struct{}{})
	return nil
}

func (s *Server) disconnect(w http.ResponseWriter, _ *http.Request, user *login, request editorRequest) error {
	if c, err := s.connectionOf(user, request.Connection); err == nil {
		c.end()
	}
	sendJSON(w, http.StatusOK, struct{}{})
	return nil
}
