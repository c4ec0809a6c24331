// Package local is the embedded store: chunk files in a folder, shared by any
// number of processes on one Linux machine with no daemon.
//
//	reel-store.json          format version and identity
//	SCOPE/STREAM/state       the stream's extent (state.go)
//	SCOPE/STREAM/tags.json
//	SCOPE/STREAM/OFFSET      chunks, named by their first offset in 20 digits
//	.tables/SCOPE/TABLE      a bbolt file
//	.staging/                streams on their way in or out
package local

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"reel/store"
)

const (
	formatVersion    = 1
	formatFile       = "reel-store.json"
	stagingFolder    = ".staging"
	tablesFolder     = ".tables"
	defaultChunkSize = 64 << 20
)

// Options may all be left zero.
type Options struct {
	// ID is the identity that the folder must have. It keeps a volume that is not
	// mounted from being replaced by a new store on the disk beneath it.
	ID string
	// ChunkSize is the size of new streams' chunk files, by default 64 MiB.
	ChunkSize int64
	// Intercept wraps every change to the disk, so that tests can fail or watch it.
	Intercept Interceptor
	// BootID stands in for the kernel's, so that tests can stage a power cut.
	BootID string
}

// Store implements store.Store on a folder.
type Store struct {
	root      string
	chunkSize int64
	boot      int64
	disk      disk
	flusher   *flusher
	committer *committer
	watcher   *watcher

	identityMutex sync.Mutex
	id            string
}

var (
	_ store.Store  = (*Store)(nil)
	_ store.Volume = (*Store)(nil)
)

type format struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
}

// Open uses the folder at root. The first write creates it.
func Open(root string, options Options) (*Store, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	boot := []byte(options.BootID)
	if len(boot) == 0 {
		if boot, err = os.ReadFile("/proc/sys/kernel/random/boot_id"); err != nil {
			return nil, err
		}
	}
	bootHash := fnv.New64a()
	bootHash.Write(boot)

	s := &Store{
		root: root, id: options.ID, chunkSize: options.ChunkSize, boot: int64(bootHash.Sum64()),
		disk: disk{options.Intercept}, watcher: &watcher{},
	}
	if s.chunkSize == 0 {
		s.chunkSize = defaultChunkSize
	}
	s.flusher = &flusher{disk: s.disk, root: root}
	s.committer = startCommitter(s.flusher, func() error { return s.identify(false) })
	// A volume that is away now may come back, so only a folder that can never work is refused.
	if err := s.identify(false); err != nil && !errors.Is(err, store.ErrUnavailable) {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// ID returns the folder's identity, creating the store if there is none yet.
func (s *Store) ID() (string, error) {
	if err := s.identify(true); err != nil {
		return "", err
	}
	return s.id, nil
}

// Space implements store.Volume.
func (s *Store) Space() (free, total int64, err error) {
	var info unix.Statfs_t
	if err := unix.Statfs(s.root, &info); err != nil {
		return 0, 0, &fs.PathError{Op: "statfs", Path: s.root, Err: err}
	}
	return int64(info.Bavail) * info.Frsize, int64(info.Blocks) * info.Frsize, nil
}

// Close stops the store's background work.
func (s *Store) Close() error {
	s.committer.stop()
	return s.watcher.close()
}

// identify checks that the folder is the store that it was before.
func (s *Store) identify(create bool) error {
	s.identityMutex.Lock()
	defer s.identityMutex.Unlock()
	path := filepath.Join(s.root, formatFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && s.id == "" {
		if !create {
			return nil
		}
		if err := s.initialize(path); err != nil {
			return fmt.Errorf("cannot create a store in %s: %w", s.root, err)
		}
		text, err = os.ReadFile(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %s no longer holds the store; is its volume mounted?", store.ErrUnavailable, s.root)
	}
	if err != nil {
		return err
	}
	var found format
	if err := json.Unmarshal(text, &found); err != nil {
		return fmt.Errorf("%s: %w: %w", path, store.ErrCorrupt, err)
	}
	if found.Version != formatVersion {
		return fmt.Errorf("%s is a store of format %d, and this Reel reads format %d", s.root, found.Version, formatVersion)
	}
	if s.id != "" && s.id != found.ID {
		return fmt.Errorf("%w: %s holds another store (%s, not %s); is the right volume mounted?",
			store.ErrUnavailable, s.root, found.ID, s.id)
	}
	s.id = found.ID
	return nil
}

func (s *Store) initialize(formatPath string) error {
	if err := s.disk.mkdir(filepath.Join(s.root, stagingFolder)); err != nil {
		return err
	}
	text, err := json.Marshal(format{Version: formatVersion, ID: rand.Text()})
	if err != nil {
		return err
	}
	// Of several processes that start at once, the first to link its file wins.
	err = s.publish(formatPath, text, s.disk.link)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return s.flusher.flush(filepath.Dir(s.root))
}

// publish makes path appear with all of its content, or not at all.
func (s *Store) publish(path string, content []byte, move func(from, to string) error) error {
	staged := s.stagingPath("new")
	defer os.Remove(staged)
	if err := s.disk.writeFile(staged, content); err != nil {
		return err
	}
	if err := s.flusher.flush(staged); err != nil {
		return err
	}
	if err := move(staged, path); err != nil {
		return err
	}
	return s.flusher.flush(filepath.Dir(path))
}

func (s *Store) stagingPath(purpose string) string {
	return filepath.Join(s.root, stagingFolder, purpose+"-"+rand.Text())
}

// explainMissing turns a missing file into ErrNotFound, unless the whole store is away.
func (s *Store) explainMissing(err error) error {
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.ENOTDIR) {
		return err
	}
	if err := s.identify(false); err != nil {
		return err
	}
	return store.ErrNotFound
}
