package store

import (
	"errors"
	"fmt"
)

// Both back ends wrap these, with the name of the thing concerned.
var (
	ErrNotFound   = errors.New("not found")
	ErrNotEmpty   = errors.New("not empty")
	ErrInvalid    = errors.New("invalid")
	ErrTooLarge   = errors.New("too large")
	ErrOutOfRange = errors.New("past the end of the stream")
	ErrSealed     = errors.New("sealed")
	ErrCorrupt    = errors.New("corrupt data")
	ErrConflict   = errors.New("changed by another writer")
	// ErrOwned refuses a second writer.
	ErrOwned = errors.New("already being written by another writer")
	// ErrFenced stops a writer whose stream has passed to another.
	ErrFenced = errors.New("taken over by another writer")
	// ErrUnavailable means that the store cannot be reached; a later call may work.
	ErrUnavailable = errors.New("store unavailable")
)

// TruncatedError reports a read of bytes that have been truncated away.
type TruncatedError struct {
	Name   Name
	Offset int64
	Head   int64
}

func (e *TruncatedError) Error() string {
	return fmt.Sprintf("stream %s: offset %d has been truncated; the data now starts at %d", e.Name, e.Offset, e.Head)
}

// IsTruncated reports whether err is, or wraps, a *TruncatedError.
func IsTruncated(err error) bool {
	_, truncated := errors.AsType[*TruncatedError](err)
	return truncated
}

// StreamError names the stream that err concerns.
func StreamError(name Name, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("stream %s: %w", name, err)
}

// ScopeError names the scope that err concerns.
func ScopeError(scope string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("scope %s: %w", scope, err)
}
