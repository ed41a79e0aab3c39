package object

import (
	"errors"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// native spells a location for the operating system.
func native(location string) string {
	if isDrive(location) {
		location += "/"
	}
	return filepath.FromSlash(location)
}

// isDrive tells the top of a Windows drive, as Clean and Dir spell it. To Windows itself, C: is the drive's working directory.
func isDrive(location string) bool { return len(location) == len("C:") && location[1] == ':' }

// isHeld tells of a file that Windows will not open, replace or remove just now: a reader has it open, or a
// writer is giving it its name. Other systems never refuse for that.
var isHeld = func(err error) bool {
	const accessDenied, sharingViolation = syscall.Errno(5), syscall.Errno(32)
	return runtime.GOOS == "windows" && (errors.Is(err, accessDenied) || errors.Is(err, sharingViolation))
}

// onceReleased repeats a call for about half a second while its file is held.
func onceReleased(call func() error) error {
	for wait := time.Millisecond; ; wait *= 2 {
		if err := call(); err == nil || !isHeld(err) || wait > 256*time.Millisecond {
			return err
		}
		time.Sleep(wait)
	}
}
