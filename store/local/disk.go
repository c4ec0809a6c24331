package local

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Footage is private to the owner and, as far as the umask allows, the owner's group. See also share.
const (
	fileMode   = 0o660
	folderMode = 0o770
)

// Op is a kind of change to the disk.
type Op string

// The changes that the store makes.
const (
	OpCreate  Op = "create"
	OpWrite   Op = "write"
	OpResize  Op = "resize"
	OpPunch   Op = "punch"
	OpRename  Op = "rename"
	OpRemove  Op = "remove"
	OpSync    Op = "sync"
	OpSyncAll Op = "syncfs"
)

// Interceptor runs in place of a change to path, which it carries out by calling do.
type Interceptor func(op Op, path string, do func() error) error

// disk is the one way in which the store changes files, the mapped state aside.
type disk struct {
	intercept Interceptor
}

func (d disk) run(op Op, path string, do func() error) error {
	if d.intercept == nil {
		return do()
	}
	return d.intercept(op, path, do)
}

func (d disk) mkdir(path string) error {
	return d.run(OpCreate, path, func() error { return makeFolders(path) })
}

func (d disk) writeFile(path string, content []byte) error {
	return d.run(OpCreate, path, func() error {
		file, err := openOrCreate(path, os.O_WRONLY|os.O_TRUNC)
		if err != nil {
			return err
		}
		_, err = file.Write(content)
		return errors.Join(err, file.Close())
	})
}

func (d disk) openForWriting(path string) (file *os.File, err error) {
	err = d.run(OpCreate, path, func() error {
		file, err = openOrCreate(path, os.O_RDWR)
		return err
	})
	return file, err
}

// writeAt may shorten the slices in parts.
func (d disk) writeAt(file *os.File, parts [][]byte, offset int64) error {
	if d.intercept == nil { // the closure below would cost an allocation per frame
		return writeAll(file, parts, offset)
	}
	return d.intercept(OpWrite, file.Name(), func() error { return writeAll(file, parts, offset) })
}

func writeAll(file *os.File, parts [][]byte, offset int64) error {
	const maxParts = 1024 // IOV_MAX
	for len(parts) > 0 {
		n, err := unix.Pwritev(int(file.Fd()), parts[:min(len(parts), maxParts)], offset)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return &fs.PathError{Op: "write", Path: file.Name(), Err: err}
		}
		offset += int64(n)
		for len(parts) > 0 && n >= len(parts[0]) {
			n, parts = n-len(parts[0]), parts[1:]
		}
		if n > 0 {
			parts[0] = parts[0][n:]
		}
	}
	return nil
}

func (d disk) resize(path string, size int64) error {
	return d.run(OpResize, path, func() error { return os.Truncate(path, size) })
}

// punch frees the first size bytes of a file, where the file system can.
func (d disk) punch(path string, size int64) error {
	return d.onFile(OpPunch, path, os.O_WRONLY, func(fd int) error {
		err := unix.Fallocate(fd, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, 0, size)
		if errors.Is(err, unix.EOPNOTSUPP) {
			return nil
		}
		return err
	})
}

func (d disk) rename(from, to string) error {
	return d.run(OpRename, to, func() error { return os.Rename(from, to) })
}

func (d disk) link(from, to string) error {
	return d.run(OpRename, to, func() error { return os.Link(from, to) })
}

func (d disk) remove(path string) error {
	return d.run(OpRemove, path, func() error { return os.Remove(path) })
}

func (d disk) removeAll(path string) error {
	return d.run(OpRemove, path, func() error { return os.RemoveAll(path) })
}

func (d disk) sync(path string) error {
	return d.onFile(OpSync, path, os.O_RDONLY, unix.Fdatasync)
}

// startWriteBack is only a hint: it promises nothing, and a failure shows in the next sync.
func startWriteBack(path string) {
	_ = disk{}.onFile(OpSync, path, os.O_RDONLY, func(fd int) error { return unix.SyncFileRange(fd, 0, 0, unix.SYNC_FILE_RANGE_WRITE) })
}

func (d disk) syncFileSystem(path string) error {
	return d.onFile(OpSyncAll, path, os.O_RDONLY, unix.Syncfs)
}

func (d disk) onFile(op Op, path string, flag int, call func(fd int) error) error {
	return d.run(op, path, func() error {
		file, err := os.OpenFile(path, flag, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := call(int(file.Fd())); err != nil {
			return &fs.PathError{Op: string(op), Path: path, Err: err}
		}
		return nil
	})
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
