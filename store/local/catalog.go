package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"reel/store"
)

const tagsFile = "tags.json"

// CreateScope implements store.Catalog.
func (s *Store) CreateScope(_ context.Context, scope string) error {
	if err := store.ValidateScope(scope); err != nil {
		return err
	}
	if err := s.identify(true); err != nil {
		return err
	}
	// CreateStream flushes the root too, in case another process made this folder and died.
	folder := filepath.Join(s.root, scope)
	if info, err := os.Stat(folder); err == nil && info.IsDir() {
		return nil
	}
	if err := s.disk.mkdir(folder); err != nil {
		return store.ScopeError(scope, err)
	}
	return store.ScopeError(scope, s.flusher.flush(s.root))
}

// DeleteScope implements store.Catalog.
func (s *Store) DeleteScope(ctx context.Context, scope string) error {
	if _, err := s.Streams(ctx, scope, ""); err != nil {
		return err
	}
	err := s.disk.remove(filepath.Join(s.root, scope))
	if errors.Is(err, fs.ErrExist) {
		err = store.ErrNotEmpty
	}
	if err == nil {
		err = s.flusher.flush(s.root)
	}
	return store.ScopeError(scope, err)
}

// Scopes implements store.Catalog.
func (s *Store) Scopes(context.Context) ([]string, error) {
	if err := s.identify(false); err != nil {
		return nil, err
	}
	names, err := subfolders(s.root)
	return names, ignoreMissing(err)
}

// subfolders passes over what cannot be a scope or a stream, such as lost+found.
func subfolders(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	var names []string
	for _, entry := range entries {
		if entry.IsDir() && store.ValidateScope(entry.Name()) == nil {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// CreateStream implements store.Catalog. Event streams have one segment here.
func (s *Store) CreateStream(_ context.Context, name store.Name, config store.StreamConfig) error {
	if err := name.Validate(); err != nil {
		return err
	}
	folder := s.streamFolder(name)
	if _, err := os.Stat(filepath.Dir(folder)); err != nil {
		return store.ScopeError(name.Scope, s.explainMissing(err))
	}
	if err := s.identify(true); err != nil {
		return err
	}
	if _, err := os.Stat(folder); err != nil {
		if err := s.stageStream(folder, config.Tags); err != nil {
			return store.StreamError(name, err)
		}
	}
	return store.StreamError(name, s.flusher.flush(filepath.Dir(folder), s.root))
}

// stageStream builds the folder aside, so that no one sees half a stream.
func (s *Store) stageStream(folder string, tags []string) error {
	staged := s.stagingPath("new")
	defer os.RemoveAll(staged)
	tagsText, err := json.Marshal(tags)
	if err != nil {
		return err
	}
	if err := s.disk.mkdir(staged); err != nil {
		return err
	}
	statePath, tagsPath := filepath.Join(staged, stateFile), filepath.Join(staged, tagsFile)
	if err := s.disk.writeFile(statePath, initialState(s.chunkSize, s.boot)); err != nil {
		return err
	}
	if err := s.disk.writeFile(tagsPath, tagsText); err != nil {
		return err
	}
	if err := s.flusher.flush(statePath, tagsPath, staged); err != nil {
		return err
	}
	if err := s.disk.rename(staged, folder); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Streams implements store.Catalog.
func (s *Store) Streams(ctx context.Context, scope, tag string) ([]string, error) {
	if err := store.ValidateScope(scope); err != nil {
		return nil, err
	}
	names, err := subfolders(filepath.Join(s.root, scope))
	if err != nil {
		return nil, store.ScopeError(scope, s.explainMissing(err))
	}
	return slices.DeleteFunc(names, func(stream string) bool {
		if tag == "" {
			return false
		}
		// One stream's unreadable tags must not hide the others.
		tags, _ := s.Tags(ctx, store.Name{Scope: scope, Stream: stream})
		return !slices.Contains(tags, tag)
	}), nil
}

// Tags implements store.Catalog.
func (s *Store) Tags(_ context.Context, name store.Name) ([]string, error) {
	if err := name.Validate(); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(s.streamFolder(name), tagsFile))
	if err != nil {
		return nil, store.StreamError(name, s.explainMissing(err))
	}
	var tags []string
	if err := json.Unmarshal(text, &tags); err != nil {
		return nil, store.StreamError(name, fmt.Errorf("%w in %s: %w", store.ErrCorrupt, tagsFile, err))
	}
	slices.Sort(tags)
	return tags, nil
}

// SetTags implements store.Catalog.
func (s *Store) SetTags(_ context.Context, name store.Name, tags []string) error {
	return s.withStream(name, true, func(st *stream) error {
		text, err := json.Marshal(tags)
		if err != nil {
			return err
		}
		return s.publish(filepath.Join(st.folder, tagsFile), text, s.disk.rename)
	})
}

// DeleteStream implements store.Catalog. It also removes a stream whose state is damaged.
func (s *Store) DeleteStream(_ context.Context, name store.Name) error {
	st, err := s.openStream(name, true)
	if err == nil {
		defer st.state.close()
	} else if !errors.Is(err, store.ErrCorrupt) {
		return store.StreamError(name, err)
	}
	folder, removed := s.streamFolder(name), s.stagingPath("deleted")
	if err := s.disk.mkdir(filepath.Dir(removed)); err != nil {
		return store.StreamError(name, err)
	}
	if err := s.disk.rename(folder, removed); err != nil {
		return store.StreamError(name, s.explainMissing(err))
	}
	if err := s.flusher.flush(filepath.Dir(folder)); err != nil {
		return store.StreamError(name, err)
	}
	if st != nil {
		st.state.path = filepath.Join(removed, stateFile)
		err = st.state.access(func(w *stateWords) { w.deleted.Store(1) })
		if err = errors.Join(err, ignoreMissing(st.state.touch())); err != nil {
			return store.StreamError(name, err)
		}
	}
	return store.StreamError(name, s.removeDeleted())
}

// removeDeleted also finishes the deletions that a crash interrupted.
func (s *Store) removeDeleted() error {
	staging := filepath.Join(s.root, stagingFolder)
	names, err := fs.Glob(os.DirFS(staging), "deleted-*")
	for _, name := range names {
		err = errors.Join(err, s.disk.removeAll(filepath.Join(staging, name)))
	}
	return err
}
