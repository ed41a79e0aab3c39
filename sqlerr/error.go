// Package sqlerr is the one error type that reaches users.
package sqlerr

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"syscall"
)

// Error is a fault with Spark's or Delta's class and a SQLSTATE.
type Error struct {
	State   State
	Class   string
	Message string
	Detail  string
	Hint    string
	// Pos is one more than a byte offset into the statement's text, or 0 if unknown.
	Pos int
	// Stack is set for a recovered panic. It is for the log, never for the client.
	Stack string
	cause error
}

// New builds an error. A %w verb in format records the cause. An IOError that a full disk causes becomes DiskFull.
func New(state State, class, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	e := &Error{State: state, Class: class, Message: err.Error(), cause: errors.Unwrap(err)}
	if state == IOError && IsDiskFull(err) {
		e.State, e.Hint = DiskFull, "Make room on the disk. VACUUM and DROP TABLE ... PURGE delete files."
		if class == "IO_ERROR" {
			e.Class = "DISK_FULL"
		}
	}
	return e
}

// IsDiskFull reports whether err comes of a full disk or an exhausted quota.
func IsDiskFull(err error) bool {
	const windowsHandleDiskFull, windowsDiskFull = syscall.Errno(39), syscall.Errno(112)
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) ||
		runtime.GOOS == "windows" && (errors.Is(err, windowsHandleDiskFull) || errors.Is(err, windowsDiskFull))
}

// Unsupported reports a feature that is valid in Spark or Delta but absent here.
func Unsupported(format string, args ...any) *Error {
	return New(FeatureNotSupported, "UNSUPPORTED_FEATURE", "%s is not supported.", fmt.Sprintf(format, args...))
}

// Internal reports a bug.
func Internal(format string, args ...any) *Error {
	return New(InternalError, "INTERNAL_ERROR", format, args...)
}

func (e *Error) Error() string { return "[" + e.Class + "] " + e.Message }

func (e *Error) Unwrap() error { return e.cause }

// At returns a copy of e that points at pos.
func (e *Error) At(pos int) *Error {
	c := *e
	c.Pos = pos
	return &c
}

// WithHint returns a copy of e with advice for the user.
func (e *Error) WithHint(format string, args ...any) *Error {
	c := *e
	c.Hint = fmt.Sprintf(format, args...)
	return &c
}

// Locate points err at pos, unless it is nil or has a position already.
func Locate(err error, pos int) error {
	if err == nil {
		return nil
	}
	if e := From(err); e.Pos == 0 {
		return e.At(pos)
	}
	return err
}

// From returns the *Error in err's chain, or classifies a foreign error.
func From(err error) *Error {
	var e *Error
	switch {
	case errors.As(err, &e):
		return e
	case errors.Is(err, context.Canceled):
		return &Error{State: QueryCanceled, Class: "QUERY_CANCELED", Message: "The statement was canceled.", cause: err}
	case errors.Is(err, context.DeadlineExceeded):
		return New(QueryCanceled, "QUERY_TIMEOUT", "The statement ran out of time (%w).", err)
	}
	return New(IOError, "IO_ERROR", "%w", err)
}

// HasClass reports whether err is an *Error of that class.
func HasClass(err error, class string) bool {
	var e *Error
	return errors.As(err, &e) && e.Class == class
}

// Recover turns a panic into *err. It is deferred at the root of a goroutine or statement.
func Recover(err *error) {
	if r := recover(); r != nil {
		e := Internal("The statement hit a bug in deltasql: %v", r)
		e.Stack = string(debug.Stack())
		*err = e
	}
}
