package faults

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/object/faulty"
)

// tryCrashes stops the write before each of its changes, and after the last.
func (m *matrix) tryCrashes() {
	type crash struct {
		where   string
		disk    *faulty.Disk
		allowed []string
	}
	var mu sync.Mutex
	var crashes []crash
	disk := m.base.Copy()
	s := m.start(disk, nil)
	s.setHook(func(op faulty.Op, path string) error {
		// Slow syncs of data let a commit that does not wait for them get ahead.
		if (op == faulty.Sync || op == faulty.SyncDir) && !strings.Contains(path, "_delta_log") {
			time.Sleep(5 * time.Millisecond)
		}
		mu.Lock()
		defer mu.Unlock()
		if m.ops = append(m.ops, op); op != faulty.Close && slices.Contains(changing, op) {
			crashes = append(crashes, crash{fmt.Sprint("before ", op, " ", path), disk.Copy(), m.undecided()})
		}
		return nil
	})
	_, err := s.try(m.expand(m.sql))
	answered := crash{"after the answer", disk.Copy(), []string{m.after}}
	s.stop()
	testenv.Must(s.t, err)
	tried := map[[sha256.Size]byte]bool{}
	for _, c := range append([]crash{answered}, crashes...) {
		recoverFrom := func(disk *faulty.Disk) error { return m.complete(m.start(disk, nil), c.where, c.allowed...) }
		m.try("kill", false, func() error { return recoverFrom(c.disk.Copy()) })
		for _, luck := range []faulty.Luck{nothingSurvives, namesSurvive, someSurvives(m.random), someSurvives(m.random), someSurvives(m.random)} {
			cut := c.disk.CutPower(luck)
			if digest := cut.Digest(); !tried[digest] {
				tried[digest] = true
				m.try("power cut", c.where == answered.where, func() error { return recoverFrom(cut) })
			}
		}
	}
}

func (m *matrix) tryEverywhere(f fault) {
	n := 0
	for _, op := range m.ops {
		if slices.Contains(f.strikes, op) {
			i := &injection{fault: f, left: n}
			n++
			m.try(f.name, false, func() error { return m.inject(i) })
		}
	}
}

func (m *matrix) inject(i *injection) error {
	s := m.start(m.base.Copy(), nil)
	i.cancel = func() { _ = s.conn.CancelRequest(m.t.Context()) }
	s.setHook(i.before)
	_, answer := s.try(m.expand(m.sql))
	atAnswer := s.disk.Copy()
	when := fmt.Sprintf("at %s, with the answer %v", i.where(), answer)
	allowed, err := m.allowedBy(answer, i.fault)
	if err == nil && i.fillsDisk() && i.where() != "" {
		err = m.readFullDisk(s, allowed)
	}
	if err == nil && answer != nil && !slices.Contains(allowed, m.after) && !slices.Contains(i.lasts, faulty.Remove) && dataFiles(atAnswer) > dataFiles(m.base) {
		err = errors.New("the failed write has left its files")
	}
	s.setHook(nil)
	if err != nil {
		s.stop()
		return fmt.Errorf("%s: %w", when, err)
	}
	if err := m.complete(s, when, allowed...); err != nil {
		return err
	}
	for _, luck := range []faulty.Luck{nothingSurvives, someSurvives(m.random)} {
		cut := atAnswer.CutPower(luck)
		if slices.Contains(allowed, m.before) && cut.Digest() == m.base.Digest() {
			continue
		}
		s := m.start(cut, nil)
		_, err := m.expect(s, when+" and a power cut", allowed...)
		if s.stop(); err != nil {
			return err
		}
	}
	if i.fillsDisk() && i.where() != "" {
		s := m.start(atAnswer, i.before)
		defer s.stop()
		if err := m.readFullDisk(s, allowed); err != nil {
			return fmt.Errorf("%s and a restart: %w", when, err)
		}
	}
	return nil
}

// allowedBy checks the server's answer, and returns the states that agree with it.
func (m *matrix) allowedBy(answer error, f fault) ([]string, error) {
	refusal, refused := errors.AsType[*pgconn.PgError](answer)
	switch {
	case answer == nil:
		return []string{m.after}, nil
	case !refused || refusal.Code == string(sqlerr.InternalError):
		return nil, errors.New("that is no proper refusal")
	case f.err != nil && !errors.Is(f.err, errLost) && !errors.Is(f.err, errLanded) && !strings.Contains(refusal.Message, f.err.Error()):
		return nil, errors.New("the message does not name the cause")
	case refusal.Code == string(sqlerr.OutcomeUnknown):
		return m.undecided(), nil
	case f.fillsDisk() && refusal.Code != string(sqlerr.DiskFull):
		return nil, errors.New("the SQLSTATE is not that of a full disk")
	case strings.Contains(refusal.Detail, "batches before this one are committed"):
		return []string{m.after}, nil
	}
	return []string{m.before}, nil
}

// readFullDisk allows one excuse: a transaction of several tables that has yet to reach their logs.
func (m *matrix) readFullDisk(s *server, allowed []string) error {
	_, err := m.expect(s, "while the disk is full", allowed...)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == string(sqlerr.DiskFull) && strings.Contains(refusal.Message, "UNFINISHED_COMMIT") {
		return nil
	}
	return err
}
