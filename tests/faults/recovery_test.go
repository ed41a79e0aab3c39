package faults

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/storage/object/faulty"
)

func TestSpaceCanBeFreedOnAFullDisk(t *testing.T) {
	for _, sql := range []string{"VACUUM t RETAIN 0 HOURS", "DROP TABLE t PURGE"} {
		m := newMatrix(t, write{setup: then(plain, "TRUNCATE TABLE t"), age: time.Minute, sql: sql})
		s := m.start(m.base.Copy(), nil)
		// The catalog reuses its own pages.
		s.setHook(func(op faulty.Op, _ string) error {
			if slices.Contains(growing, op) && op != writeCatalog && dataFiles(s.disk) > 0 {
				return syscall.ENOSPC
			}
			return nil
		})
		_, err := s.try(sql)
		if s.stop(); err != nil || dataFiles(s.disk) > 0 {
			t.Errorf("%s left %d files: %v", sql, dataFiles(s.disk), err)
		}
	}
}

func TestOnlyLeftoversOfACrashMayBeBuiltOver(t *testing.T) {
	const create = "CREATE TABLE delta.`$/lake/x`" + rows
	m := newMatrix(t, write{sql: create})
	s := m.start(m.base.Copy(), nil)
	var crashed *faulty.Disk
	s.setHook(func(op faulty.Op, _ string) error {
		if op == faulty.Link {
			crashed = s.disk.Copy()
		}
		return nil
	})
	_, err := s.try(m.expand(create))
	s.stop()
	testenv.Must(s.t, err)
	added, exported := crashed.Copy(), m.base.Copy()
	testenv.Must(s.t, added.Commit(m.expand("$/lake/x/mine.parquet"), nil))
	m.stateAfter(exported, parquetDir...)
	testenv.Must(s.t, exported.Remove(m.expand("$/lake/x/_SUCCESS")))
	for disk, occupied := range map[*faulty.Disk]bool{crashed: false, added: true, exported: true} {
		s := m.start(disk, nil)
		_, err := s.try(m.expand(create))
		if s.stop(); occupied != (err != nil) || occupied && !strings.Contains(err.Error(), "NON_EMPTY_LOCATION") {
			t.Errorf("with occupied=%v, creating the table gave %v", occupied, err)
		}
	}
}
