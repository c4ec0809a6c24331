package local

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"go.etcd.io/bbolt"

	"reel/store"
)

var bucketName = []byte("entries")

// table opens its bbolt file for each call, as bbolt admits one process at a
// time. A stored value is its version in 8 bytes, then the caller's bytes.
type table struct {
	store *Store
	name  store.Name
	path  string
}

// OpenTable implements store.Store.
func (s *Store) OpenTable(_ context.Context, name store.Name) (store.Table, error) {
	if err := name.Validate(); err != nil {
		return nil, err
	}
	return &table{store: s, name: name, path: filepath.Join(s.root, tablesFolder, name.Scope, name.Stream)}, nil
}

func (t *table) Get(_ context.Context, key []byte) (store.Entry, error) {
	entry := store.Entry{Version: store.Absent}
	err := t.view(func(bucket *bbolt.Bucket) error {
		entry = decodeEntry(key, bucket.Get(key))
		return nil
	})
	if err == nil && entry.Version == store.Absent {
		err = fmt.Errorf("table %s: key %q: %w", t.name, key, store.ErrNotFound)
	}
	return entry, err
}

func (t *table) Entries(context.Context) (entries []store.Entry, err error) {
	err = t.view(func(bucket *bbolt.Bucket) error {
		return bucket.ForEach(func(key, stored []byte) error {
			entries = append(entries, decodeEntry(key, stored))
			return nil
		})
	})
	return entries, err
}

func (t *table) Put(_ context.Context, entries ...store.Entry) ([]store.Version, error) {
	versions := make([]store.Version, len(entries))
	err := t.update(func(bucket *bbolt.Bucket) error {
		for i, entry := range entries {
			if err := errors.Join(entry.Validate(), expect(bucket, entry.Key, entry.Version)); err != nil {
				return err
			}
			version, err := bucket.NextSequence()
			if err != nil {
				return err
			}
			versions[i] = store.Version(version)
			if err := bucket.Put(entry.Key, append(binary.BigEndian.AppendUint64(nil, version), entry.Value...)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return versions, nil
}

func (t *table) Delete(_ context.Context, key []byte, version store.Version) error {
	return t.update(func(bucket *bbolt.Bucket) error {
		if err := expect(bucket, key, version); err != nil {
			return err
		}
		return bucket.Delete(key)
	})
}

func expect(bucket *bbolt.Bucket, key []byte, version store.Version) error {
	if version != store.AnyVersion && version != decodeEntry(key, bucket.Get(key)).Version {
		return fmt.Errorf("key %q: %w", key, store.ErrConflict)
	}
	return nil
}

func decodeEntry(key, stored []byte) store.Entry {
	if len(stored) < 8 {
		return store.Entry{Version: store.Absent}
	}
	return store.Entry{Key: bytes.Clone(key), Value: bytes.Clone(stored[8:]), Version: store.Version(binary.BigEndian.Uint64(stored))}
}

func (t *table) view(read func(*bbolt.Bucket) error) error {
	err := t.withDatabase(t.path, true, func(db *bbolt.DB) error {
		return db.View(func(tx *bbolt.Tx) error { return read(tx.Bucket(bucketName)) })
	})
	if errors.Is(err, fs.ErrNotExist) {
		return t.store.identify(false)
	}
	return err
}

func (t *table) update(write func(*bbolt.Bucket) error) error {
	if err := t.store.identify(true); err != nil {
		return err
	}
	if _, err := os.Stat(t.path); err != nil {
		if err := t.create(); err != nil {
			return fmt.Errorf("table %s: %w", t.name, err)
		}
	}
	return t.withDatabase(t.path, false, func(db *bbolt.DB) error {
		return db.Update(func(tx *bbolt.Tx) error { return write(tx.Bucket(bucketName)) })
	})
}

// create builds the file aside, because a crash while bbolt sets one up ruins it.
func (t *table) create() error {
	s, folder, staged := t.store, filepath.Dir(t.path), t.store.stagingPath("new")
	defer os.Remove(staged)
	if err := errors.Join(s.disk.mkdir(folder), s.disk.mkdir(filepath.Dir(staged)), s.disk.writeFile(staged, nil)); err != nil {
		return err
	}
	err := t.withDatabase(staged, false, func(db *bbolt.DB) error {
		return db.Update(func(tx *bbolt.Tx) error {
			_, err := tx.CreateBucket(bucketName)
			return err
		})
	})
	if err != nil {
		return err
	}
	if err := s.disk.link(staged, t.path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return s.flusher.flush(folder, filepath.Dir(folder), s.root)
}

// withDatabase waits its turn in the kernel, since bbolt would poll for its own lock.
func (t *table) withDatabase(path string, readOnly bool, use func(*bbolt.DB) error) error {
	err := withTurn(path, readOnly, func() error {
		db, err := bbolt.Open(path, fileMode, &bbolt.Options{ReadOnly: readOnly})
		if err != nil {
			return err
		}
		return errors.Join(use(db), db.Close())
	})
	if err != nil {
		return fmt.Errorf("table %s: %w", t.name, err)
	}
	return nil
}
