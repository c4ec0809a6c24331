package local

import (
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// Up to this many files are flushed singly, which spares a lone writer the wait
// for other programs' data. More share one flush of the whole file system.
const maxSingleFlushes = 8

// flusher makes files and folders durable. Requests that arrive during one
// flush share the next, so the disk sees few flushes however many streams ask.
type flusher struct {
	disk disk
	root string

	running sync.Mutex // held for the length of a flush

	mutex   sync.Mutex
	waiting *flushBatch
}

type flushBatch struct {
	once    sync.Once
	results map[string]error
}

func (f *flusher) flush(paths ...string) error {
	return f.flushEach(paths).errorOf(paths...)
}

// flushEach returns a finished batch, which knows the result for each path.
func (f *flusher) flushEach(paths []string) *flushBatch {
	f.mutex.Lock()
	if f.waiting == nil {
		f.waiting = &flushBatch{results: map[string]error{}}
	}
	batch := f.waiting
	for _, path := range paths {
		batch.results[path] = nil
	}
	f.mutex.Unlock()

	batch.once.Do(func() {
		f.running.Lock()
		defer f.running.Unlock()
		f.mutex.Lock()
		f.waiting = nil
		f.mutex.Unlock()
		f.run(batch)
	})
	return batch
}

func (f *flusher) run(batch *flushBatch) {
	// A failed syncfs does not say whose data was lost, so each file is then asked.
	if len(batch.results) > maxSingleFlushes && syncfsIsDurable(f.root) && f.disk.syncFileSystem(f.root) == nil {
		return
	}
	var (
		group   errgroup.Group
		mutex   sync.Mutex
		results = make(map[string]error, len(batch.results))
	)
	group.SetLimit(4 * maxSingleFlushes)
	for path := range batch.results {
		group.Go(func() error {
			err := f.disk.sync(path)
			if filepath.Base(path) != stateFile {
				err = ignoreMissing(err) // truncation may have removed it
			}
			mutex.Lock()
			defer mutex.Unlock()
			results[path] = err
			return nil
		})
	}
	_ = group.Wait() // the errors are in results
	batch.results = results
}

func (b *flushBatch) errorOf(paths ...string) error {
	for _, path := range paths {
		if err := b.results[path]; err != nil {
			return err
		}
	}
	return nil
}

// On FUSE and network file systems, syncfs need not reach the disk.
func syncfsIsDurable(path string) bool {
	var info unix.Statfs_t
	if unix.Statfs(path, &info) != nil {
		return false
	}
	switch uint32(info.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.OVERLAYFS_SUPER_MAGIC, unix.TMPFS_MAGIC:
		return true
	}
	return false
}
