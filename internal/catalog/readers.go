// Package catalog finds recordings and says what they hold.
package catalog

import (
	"context"
	"errors"
	"sync"
	"time"

	"reel/store"
	"reel/video"
)

// An idle reader is closed soon, as it may hold a file that retention has deleted.
const idleTime = 30 * time.Second

// Readers shares one video.Reader per recording among requests, so that they do
// not each pay for opening it or for what it has learned.
type Readers struct {
	store store.Store

	mutex sync.Mutex
	open  map[store.Name]*sharedReader
}

type sharedReader struct {
	*video.Reader
	users int
	idle  *time.Timer
}

// NewReaders reads from st.
func NewReaders(st store.Store) *Readers {
	return &Readers{store: st, open: map[store.Name]*sharedReader{}}
}

// Store is the store that is read.
func (r *Readers) Store() store.Store { return r.store }

// Use lends a recording's reader to use. If use finds a stream missing, it runs
// once more with a fresh reader, since the name may have been deleted and made again.
func (r *Readers) Use(ctx context.Context, name store.Name, use func(*video.Reader) error) error {
	for {
		shared, fresh, err := r.acquire(ctx, name)
		if err != nil {
			return err
		}
		stale := false
		func() {
			defer func() { r.release(name, shared, stale) }()
			err = use(shared.Reader)
			stale = errors.Is(err, store.ErrNotFound)
		}()
		if !stale || fresh {
			return err
		}
	}
}

func (r *Readers) acquire(ctx context.Context, name store.Name) (shared *sharedReader, fresh bool, err error) {
	r.mutex.Lock()
	if shared = r.open[name]; shared != nil {
		shared.users++
		r.mutex.Unlock()
		return shared, false, nil
	}
	r.mutex.Unlock()

	reader, err := video.OpenReader(ctx, r.store, name)
	if err != nil {
		return nil, false, err
	}
	shared = &sharedReader{Reader: reader, users: 1}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.open != nil && r.open[name] == nil {
		r.open[name] = shared
	}
	return shared, true, nil
}

func (r *Readers) release(name store.Name, shared *sharedReader, stale bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if stale && r.open[name] == shared {
		delete(r.open, name)
	}
	switch shared.users--; {
	case shared.users > 0:
	case r.open[name] != shared:
		shared.Close()
	case shared.idle != nil:
		shared.idle.Reset(idleTime)
	default:
		shared.idle = time.AfterFunc(idleTime, func() {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			if shared.users == 0 && r.open[name] == shared {
				delete(r.open, name)
				shared.Close()
			}
		})
	}
}

// Close closes each reader once its last user has finished.
func (r *Readers) Close() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, shared := range r.open {
		if shared.users == 0 {
			shared.Close()
		}
	}
	r.open = nil
}
