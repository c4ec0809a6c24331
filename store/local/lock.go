package local

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"reel/store"
)

// Each lock is one byte of a file, held by the open file description: it works
// between goroutines as between processes, and can be tested without being taken.
const (
	// ownerLock is exclusive for a byte stream's owner, and shared among event writers.
	ownerLock = 0
	// turnLock makes event writers, or a table's users, take turns.
	turnLock = 1
)

func fileLock(file *os.File, command int, kind int16, lock int64) (int16, error) {
	request := unix.Flock_t{Type: kind, Start: lock, Len: 1}
	for {
		err := unix.FcntlFlock(file.Fd(), command, &request)
		if !errors.Is(err, unix.EINTR) {
			return request.Type, os.NewSyscallError("lock "+file.Name(), err)
		}
	}
}

func takeOwnership(file *os.File, shared bool) error {
	kind := int16(unix.F_WRLCK)
	if shared {
		kind = unix.F_RDLCK
	}
	_, err := fileLock(file, unix.F_OFD_SETLK, kind, ownerLock)
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return store.ErrOwned
	}
	return err
}

func hasOwner(file *os.File) (bool, error) {
	holder, err := fileLock(file, unix.F_OFD_GETLK, unix.F_WRLCK, ownerLock)
	return holder != unix.F_UNLCK, err
}

// inTurn runs do while no other holder of the file does.
func inTurn(file *os.File, do func() error) error {
	return holdTurn(file, unix.F_WRLCK, do)
}

// withTurn is inTurn for a file that is not open yet. Readers share their turn.
func withTurn(path string, reading bool, do func() error) error {
	flag, kind := os.O_RDWR, int16(unix.F_WRLCK)
	if reading {
		flag, kind = os.O_RDONLY, unix.F_RDLCK
	}
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return holdTurn(file, kind, do)
}

func holdTurn(file *os.File, kind int16, do func() error) error {
	if _, err := fileLock(file, unix.F_OFD_SETLKW, kind, turnLock); err != nil {
		return err
	}
	return errors.Join(do(), unlock(file, turnLock))
}

func unlock(file *os.File, lock int64) error {
	_, err := fileLock(file, unix.F_OFD_SETLK, unix.F_UNLCK, lock)
	return err
}
