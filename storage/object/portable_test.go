package object

import (
	"errors"
	"io/fs"
	"path/filepath"
	"testing"
)

func TestADriveIsARoot(t *testing.T) {
	if top := Dir("C:/a"); Dir(top) != top || native(top) != filepath.FromSlash("C:/") || Join(top, "b") != "C:/b" {
		t.Errorf("the top is %s, its parent %s, and the system gets %s", top, Dir(top), native(top))
	}
}

func TestAHeldFileIsTriedAgain(t *testing.T) {
	held := errors.New("held")
	defer func(real func(error) bool) { isHeld = real }(isHeld)
	isHeld = func(err error) bool { return errors.Is(err, held) }
	for _, c := range []struct {
		heldFor, calls int
		then, want     error
	}{{2, 3, nil, nil}, {1, 2, fs.ErrNotExist, fs.ErrNotExist}, {100, 10, nil, held}} {
		calls := 0
		err := onceReleased(func() error {
			if calls++; calls <= c.heldFor {
				return held
			}
			return c.then
		})
		if calls != c.calls || !errors.Is(err, c.want) {
			t.Errorf("%+v: %d calls, and %v", c, calls, err)
		}
	}
}
