// Package disktest stands between the embedded store and its disk. It fails the
// nth call, and builds what a crash would leave: all that was synced, and a
// random share of the rest.
package disktest

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"reel/store/local"
)

const sectorSize = 512

// Disk watches one folder. Calls run one at a time, and no sync reaches the real disk.
type Disk struct {
	// Before, unless nil, runs ahead of each call, which are numbered from 0. An
	// error fails the call; a write then stores part of its bytes. It may call Image.
	Before func(call int, op local.Op) error

	root   string
	random *rand.Rand

	mutex  sync.Mutex
	calls  int
	synced map[uint64]node
	// Open files keep their inode numbers from being used again.
	pinned map[uint64]*os.File
}

// node is a file's content or a folder's entries.
type node struct {
	isFolder bool
	content  []byte
	entries  map[string]uint64
}

// New takes all that root holds now as synced. It panics on errors of the real disk.
func New(root string, random *rand.Rand) *Disk {
	d := &Disk{root: root, random: random, synced: map[uint64]node{}, pinned: map[uint64]*os.File{}}
	d.syncTree(d.pin(root))
	return d
}

// Close lets go of the files.
func (d *Disk) Close() {
	for _, file := range d.pinned {
		file.Close()
	}
}

// Intercept is a local.Interceptor.
func (d *Disk) Intercept(op local.Op, path string, do func() error) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.calls++
	if d.Before != nil {
		if err := d.Before(d.calls-1, op); err != nil {
			if op == local.OpWrite {
				d.writeInPart(path, do)
			}
			return &fs.PathError{Op: string(op), Path: path, Err: err}
		}
	}
	switch _, err := os.Stat(path); {
	case op == local.OpSyncAll:
		d.syncTree(d.pin(d.root))
	case op != local.OpSync:
		return do()
	case err != nil:
		return err
	case len(path) >= len(d.root):
		inode := d.pin(path)
		d.synced[inode] = d.current(inode)
	}
	return nil
}

func (d *Disk) writeInPart(path string, do func() error) {
	before, err := os.Stat(path)
	if err != nil || do() != nil {
		return
	}
	if grown := must(os.Stat(path)).Size() - before.Size(); grown > 0 {
		check(os.Truncate(path, before.Size()+d.random.Int64N(grown)))
	}
}

// pin returns 0 for a file that has gone.
func (d *Disk) pin(path string) uint64 {
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	inode := must(file.Stat()).Sys().(*syscall.Stat_t).Ino
	if former := d.pinned[inode]; former != nil {
		former.Close() // the newer one knows the present path
	}
	d.pinned[inode] = file
	return inode
}

func (d *Disk) current(inode uint64) node {
	file := d.pinned[inode]
	info := must(file.Stat())
	if !info.IsDir() {
		content := make([]byte, info.Size())
		n, _ := file.ReadAt(content, 0) // an empty file gives io.EOF
		return node{content: content[:n]}
	}
	folder := node{isFolder: true, entries: map[string]uint64{}}
	if now, err := os.Stat(file.Name()); err != nil || !os.SameFile(now, info) {
		folder.entries = d.synced[inode].entries // it was moved or removed
		return folder
	}
	for _, entry := range must(os.ReadDir(file.Name())) {
		if child := d.pin(filepath.Join(file.Name(), entry.Name())); child != 0 {
			folder.entries[entry.Name()] = child
		}
	}
	return folder
}

func (d *Disk) syncTree(inode uint64) {
	d.synced[inode] = d.current(inode)
	for _, child := range d.synced[inode].entries {
		d.syncTree(child)
	}
}

// Image writes to a new folder what would be found after the process was killed
// now or, with powerCut, after the machine was. Call it from Before, or while the store is idle.
func (d *Disk) Image(target string, powerCut bool) { d.image(d.pin(d.root), target, powerCut) }

func (d *Disk) image(inode uint64, target string, powerCut bool) {
	now, synced := d.current(inode), d.synced[inode]
	if !powerCut {
		synced = now
	}
	if !now.isFolder {
		check(os.WriteFile(target, d.mix(synced.content, now.content), 0o600))
		return
	}
	check(os.MkdirAll(target, 0o700))
	names := slices.Concat(slices.Collect(maps.Keys(now.entries)), slices.Collect(maps.Keys(synced.entries)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if child := []node{synced, now}[d.random.IntN(2)].entries[name]; child != 0 {
			d.image(child, filepath.Join(target, name), powerCut)
		}
	}
}

// mix picks a length between the two, and each sector from either. One that was never synced is zeros.
func (d *Disk) mix(synced, now []byte) []byte {
	shorter, longer := min(len(synced), len(now)), max(len(synced), len(now))
	mixed := make([]byte, []int{shorter, longer, shorter + d.random.IntN(longer-shorter+1)}[d.random.IntN(3)])
	copy(mixed, synced)
	for at := 0; at < min(len(mixed), len(now)); at += sectorSize {
		if d.random.IntN(2) == 0 {
			copy(mixed[at:], now[at:min(at+sectorSize, len(now))])
		}
	}
	return mixed
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
