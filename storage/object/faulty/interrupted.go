package faulty

import (
	"context"
	"strings"

	"github.com/deltasql/deltasql/storage/object"
)

// Interrupted is a store in which a test steps in between the commits of tables.
type Interrupted struct {
	object.Store
	// Before, unless nil, comes before each put of a commit other than a table's first, and may fail it.
	Before func() error
}

// PutIfAbsent implements object.Store.
func (s *Interrupted) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	if !strings.HasSuffix(path, "00000.json") && s.Before != nil {
		if err := s.Before(); err != nil {
			return err
		}
	}
	return s.Store.PutIfAbsent(ctx, path, data)
}
