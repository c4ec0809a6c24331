package cluster

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/internal/manifest"
	"reel/internal/vault"
	"reel/internal/wait"
	"reel/store"
)

// world is a store in memory, and nodes whose work only notes what runs. It lives in a synctest bubble.
type world struct {
	t      require.TestingT
	folder string
	all    manifest.Set
	nodes  []*simulated

	mutex         sync.Mutex
	tables        map[string]map[string]store.Entry
	version       store.Version
	calls, writes int
	marks         []byte
	owner         *link
	// full fails every write.
	full bool
}

func newWorld(t require.TestingT, folder string, cameras, pipelines int) *world {
	w := &world{t: t, folder: folder, all: manifest.Set{}, tables: map[string]map[string]store.Entry{}}
	for kind, count := range map[manifest.Kind]int{manifest.KindCamera: cameras, manifest.KindPipeline: pipelines} {
		for i := range count {
			r := &manifest.Resource{Kind: kind, Metadata: manifest.Metadata{Namespace: "yard", Name: fmt.Sprint(i)}, Spec: &manifest.Spec{State: manifest.Running}}
			w.all[r.ID()] = r
		}
	}
	return w
}

func (w *world) locked(do func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	do()
}

// link is one process's way to the store.
type link struct {
	store.Store
	*world
	cutAt time.Time
}

// volume makes a link that of a folder.
type volume struct{ *link }

func (volume) Space() (free, total int64, err error) { return 0, 0, nil }

func onFolder(config *Config, l *link) { config.Place.Store = volume{l} }

func (l *link) cut(cut bool) {
	l.locked(func() {
		if !cut {
			l.cutAt = time.Time{}
		} else if l.cutAt.IsZero() {
			l.cutAt = time.Now()
		}
	})
}

func (l *link) call(do func() error) (err error) {
	time.Sleep(3 * time.Millisecond)
	l.locked(func() {
		if l.calls, err = l.calls+1, store.ErrUnavailable; l.cutAt.IsZero() {
			err = do()
		}
	})
	return err
}

// OpenWriter takes as long as it does on Pravega.
func (l *link) OpenWriter(ctx context.Context, _ store.Name) (store.Writer, error) {
	for began := time.Now(); wait.For(ctx, 10*time.Millisecond); {
		var taken bool
		err := l.call(func() error {
			if taken = l.owner == nil || l.owner == l || !l.owner.cutAt.IsZero() && time.Since(began) > 3*time.Second; taken {
				l.owner = l
			} else if l.owner.cutAt.IsZero() && time.Since(began) > beatInterval {
				return store.ErrOwned
			}
			return nil
		})
		if taken || err != nil {
			return lock{link: l}, err
		}
		wait.For(ctx, 90*time.Millisecond)
	}
	return nil, ctx.Err()
}

func (l *link) OpenReader(context.Context, store.Name) (store.Reader, error) {
	return markReader{link: l}, nil
}

func (l *link) OpenTable(_ context.Context, name store.Name) (store.Table, error) {
	return table{l, name.Stream}, nil
}

type lock struct {
	store.Writer
	link *link
}

func (k lock) Offset() (offset int64) {
	k.link.locked(func() { offset = int64(len(k.link.marks)) })
	return offset
}

func (k lock) Append(ctx context.Context, parts ...[]byte) error {
	for {
		err := k.link.call(func() error {
			if k.link.owner != k.link {
				return store.ErrFenced
			}
			k.link.writes++
			k.link.marks = append(k.link.marks, parts[0]...)
			return nil
		})
		if err != store.ErrUnavailable || !wait.For(ctx, beatInterval) { //nolint:errorlint // it is not wrapped
			return err
		}
	}
}

func (lock) Flush(context.Context) error { return nil }

func (k lock) Close(context.Context) error {
	return k.link.call(func() error {
		if k.link.owner == k.link {
			k.link.owner = nil
		}
		return nil
	})
}

type markReader struct {
	store.Reader
	link *link
}

func (r markReader) ReadAt(_ context.Context, p []byte, offset int64) (n int, err error) {
	err = r.link.call(func() error {
		n = copy(p, r.link.marks[offset:])
		return nil
	})
	return n, err
}

func (markReader) Close() error { return nil }

type table struct {
	*link
	name string
}

func (t table) meets(key []byte, version store.Version) bool {
	entry, found := t.tables[t.name][string(key)]
	return version == store.AnyVersion || found && version == entry.Version || !found && version == store.Absent
}

func (t table) Get(_ context.Context, key []byte) (entry store.Entry, err error) {
	err = t.call(func() error {
		if entry = t.tables[t.name][string(key)]; entry.Key == nil {
			return store.ErrNotFound
		}
		return nil
	})
	return entry, err
}

func (t table) Put(_ context.Context, entries ...store.Entry) (versions []store.Version, err error) {
	err = t.call(func() error {
		if t.full {
			return syscall.ENOSPC
		}
		if slices.ContainsFunc(entries, func(e store.Entry) bool { return !t.meets(e.Key, e.Version) }) {
			return store.ErrConflict
		}
		if t.writes++; t.tables[t.name] == nil {
			t.tables[t.name] = map[string]store.Entry{}
		}
		for _, entry := range entries {
			assert.NoError(t.t, entry.Validate())
			t.version++
			entry.Version, versions = t.version, append(versions, t.version)
			t.tables[t.name][string(entry.Key)] = entry
		}
		return nil
	})
	return versions, err
}

func (t table) Delete(_ context.Context, key []byte, version store.Version) error {
	return t.call(func() error {
		if !t.meets(key, version) {
			return store.ErrConflict
		}
		delete(t.tables[t.name], string(key))
		return nil
	})
}

func (t table) Entries(context.Context) (entries []store.Entry, err error) {
	err = t.call(func() error {
		entries = slices.Collect(maps.Values(t.tables[t.name]))
		return nil
	})
	return entries, err
}

// simulated is a node's process. The world's mutex guards it.
type simulated struct {
	*Node
	link   *link
	stop   func()
	dead   bool
	duties map[manifest.ID]Duty
	// stops counts the times that it was told to stop something.
	stops int
	// endsAt is when something that was told to stop will have.
	endsAt map[manifest.ID]time.Time
}

type option func(*Config, *link)

func (w *world) start(name string, options ...option) *simulated {
	l := &link{world: w}
	key, err := vault.LoadKey(filepath.Join(w.folder, "key"))
	require.NoError(w.t, err)
	config := Config{Name: name, Place: vault.Place{Store: l, Scope: "system", Key: key, Folder: filepath.Join(w.folder, name), Logger: slog.New(slog.DiscardHandler)}}
	for _, option := range options {
		option(&config, l)
	}
	s := &simulated{Node: New(config), link: l, endsAt: map[manifest.ID]time.Time{}}
	if config.Place.Key == key {
		s.SetResources(w.all, true)
	} else {
		s.SetResources(nil, true)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	w.locked(func() { w.nodes = append(w.nodes, s) })
	running.Go(func() { s.Run(ctx, (*work)(s)) })
	s.stop = func() {
		w.locked(func() { s.dead = true })
		cancel()
		running.Wait()
	}
	return s
}

func (s *simulated) leave() {
	s.HandOver()
	s.stop()
}

// kill leaves the identity's file behind, as a crash does.
func (s *simulated) kill() {
	s.link.cut(true)
	s.memory.close()
	s.memory.lock = nil
	s.stop()
}

func (w *world) end() {
	for _, s := range w.nodes {
		s.stop()
	}
}

func (s *simulated) busy(id manifest.ID) bool {
	return !s.dead && (s.duties[id] == Run || time.Now().Before(s.endsAt[id]))
}

type work simulated

// Follow fails the test if a pipeline starts while another node is busy with it.
func (k *work) Follow(orders Orders) {
	s, w := (*simulated)(k), k.link.world
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for id, duty := range s.duties {
		if duty == Run && orders.Duties[id] != Run {
			s.stops++
		}
		if duty == Run && orders.Duties[id] == Yield {
			s.endsAt[id] = time.Now().Add(4 * time.Second)
		} else if duty == Run && orders.Duties[id] != Run {
			s.endsAt[id] = time.Now().Add(time.Second)
		}
	}
	for id, duty := range orders.Duties {
		for _, other := range w.nodes {
			if duty == Run && id.Kind == manifest.KindPipeline && other != s && !s.dead && other.busy(id) {
				w.t.Errorf("%s runs on both %s and %s", id, s.config.Name, other.config.Name)
			}
		}
	}
	s.duties = orders.Duties
}

func (*work) Ready(manifest.ID) bool { return true }

func (k *work) Idle(id manifest.ID) (idle bool) {
	k.link.locked(func() { idle = !(*simulated)(k).busy(id) })
	return idle
}

func (s *simulated) count(kind manifest.Kind) (count int) {
	s.link.locked(func() {
		for id, duty := range s.duties {
			if id.Kind == kind && duty == Run && !s.dead {
				count++
			}
		}
	})
	return count
}

// running counts its cameras and its pipelines.
func (s *simulated) running() [2]int {
	return [2]int{s.count(manifest.KindCamera), s.count(manifest.KindPipeline)}
}

// probation is the longest that it would keep another node waiting for a share.
func (s *simulated) probation() (longest time.Duration) {
	s.locked(func() {
		for _, p := range s.peers.known {
			longest = max(longest, p.probation())
		}
	})
	return longest
}

// requireSpread wants everything on exactly one of the nodes, and their shares even.
func (w *world) requireSpread(nodes ...*simulated) {
	for _, kind := range []manifest.Kind{manifest.KindCamera, manifest.KindPipeline} {
		var counts []int
		for _, s := range nodes {
			counts = append(counts, s.count(kind))
		}
		require.LessOrEqual(w.t, slices.Max(counts)-slices.Min(counts), 1, "%s: %v", kind, counts)
	}
	w.locked(func() {
		for id := range w.all {
			busy := slices.DeleteFunc(slices.Clone(w.nodes), func(s *simulated) bool { return !s.busy(id) })
			assert.Equal(w.t, 1, len(busy), "the nodes that run %s", id) //nolint:testifylint // Len would print them
		}
	})
}
