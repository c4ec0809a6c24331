package local

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"reel/store"
)

const (
	stateFile  = "state"
	stateSize  = 512                // one sector, so a power cut cannot tear it
	stateMagic = 0x317274736c656572 // "reelstr1"
)

// stateWords is the start of a state file, which every process that uses the
// stream maps into memory. Publishing an append thus costs no system call.
type stateWords struct {
	magic     atomic.Int64
	chunkSize atomic.Int64
	// boot identifies the kernel run that wrote tail. Under any other, only durable counts.
	boot atomic.Int64
	head atomic.Int64
	// durable is raised once the chunks are flushed, confirmed once durable itself is.
	durable   atomic.Int64
	confirmed atomic.Int64
	// intent is raised before a write and tail after it. In between, the append is
	// visible as soon as the chunks reach intent, so a reader that the write itself
	// woke needs no second signal, and nothing is left to do if the writer dies.
	tail   atomic.Int64
	intent atomic.Int64
	// epoch counts the times that chunks were cut back.
	epoch atomic.Int64
	// sealing refuses new appends; sealed follows when none is in flight.
	sealing atomic.Int64
	sealed  atomic.Int64
	deleted atomic.Int64
}

func initialState(chunkSize, boot int64) []byte {
	content := make([]byte, stateSize)
	for i, word := range []int64{stateMagic, chunkSize, boot} {
		binary.LittleEndian.PutUint64(content[8*i:], uint64(word))
	}
	return content
}

// state is an open state file. Its locks die with the process.
type state struct {
	path string
	file *os.File

	mutex  sync.RWMutex
	mapped []byte
}

func openState(path string, writable bool) (*state, error) {
	flag, protection := os.O_RDONLY, unix.PROT_READ
	if writable {
		flag, protection = os.O_RDWR, unix.PROT_READ|unix.PROT_WRITE
	}
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return nil, err
	}
	var start [16]byte
	_, err = file.ReadAt(start[:], 0)
	magic, chunkSize := binary.LittleEndian.Uint64(start[:]), int64(binary.LittleEndian.Uint64(start[8:]))
	if errors.Is(err, io.EOF) || err == nil && (magic != stateMagic || chunkSize <= 0) {
		err = fmt.Errorf("%w: %s is not a state file", store.ErrCorrupt, path)
	}
	var mapped []byte
	if err == nil {
		mapped, err = unix.Mmap(int(file.Fd()), 0, stateSize, protection, unix.MAP_SHARED)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &state{path: path, file: file, mapped: mapped}, nil
}

// access runs use on the mapped words. A failing disk raises SIGBUS there, which
// becomes an error, so use must do nothing else that could panic.
func (s *state) access(use func(*stateWords)) (err error) {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	if s.mapped == nil {
		return fs.ErrClosed
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = &fs.PathError{Op: "access", Path: s.path, Err: unix.EIO}
		}
	}()
	use((*stateWords)(unsafe.Pointer(&s.mapped[0])))
	return nil
}

// touch wakes the readers that wait on the stream.
func (s *state) touch() error {
	return unix.UtimesNano(s.path, nil)
}

func (s *state) close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.mapped == nil {
		return nil
	}
	err := unix.Munmap(s.mapped)
	s.mapped = nil
	// A child between fork and exec shares the descriptor, and would keep the locks alive.
	return errors.Join(err, unlock(s.file, ownerLock), s.file.Close())
}

func raise(word *atomic.Int64, to int64) {
	for {
		old := word.Load()
		if old >= to || word.CompareAndSwap(old, to) {
			return
		}
	}
}
