package local

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"reel/store"
)

const commitInterval = time.Second

// committer makes every open writer durable once a second, all in one go.
type committer struct {
	flusher *flusher
	stop    func()

	mutex   sync.Mutex
	writers map[*writer]struct{}
}

// startCommitter asks present before each round. Open files outlive their volume's unmounting, so writes would not tell.
func startCommitter(f *flusher, present func() error) *committer {
	c := &committer{flusher: f, writers: map[*writer]struct{}{}}
	quit, done := make(chan struct{}), make(chan struct{})
	c.stop = sync.OnceFunc(func() { close(quit); <-done })
	go func() {
		defer close(done)
		ticker := time.NewTicker(commitInterval)
		defer ticker.Stop()
		for {
			select {
			case <-quit:
				return
			case <-ticker.C:
				c.commitAll(present)
			}
		}
	}()
	return c
}

func (c *committer) commitAll(present func() error) {
	writers := c.openWriters()
	if len(writers) == 0 {
		return
	}
	if err := present(); errors.Is(err, store.ErrUnavailable) {
		for _, w := range writers {
			_ = w.fail(err) // it returns the same error
		}
	}
	c.commit(writers...)
}

func (c *committer) add(w *writer) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.writers[w] = struct{}{}
}

func (c *committer) remove(w *writer) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.writers, w)
}

func (c *committer) openWriters() []*writer {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Collect(maps.Keys(c.writers))
}

type pendingCommit struct {
	writer *writer
	target int64
	paths  []string
}

// commit flushes the chunks, and only then the lengths that vouch for them. A
// failure is recorded in the writer that it concerns.
func (c *committer) commit(writers ...*writer) {
	var pending []pendingCommit
	for _, w := range writers {
		w.committing.RLock()
		if target, paths := w.unsynced(); len(paths) > 0 {
			pending = append(pending, pendingCommit{w, target, paths})
			defer w.committing.RUnlock()
		} else {
			w.committing.RUnlock()
		}
	}
	pending = c.flushThen(pending, func(p *pendingCommit) error {
		p.paths = []string{p.writer.state.path}
		return p.writer.state.access(func(words *stateWords) { raise(&words.durable, p.target) })
	})
	c.flushThen(pending, func(p *pendingCommit) error { return p.writer.confirm(p.target) })
}

// flushThen flushes all paths, runs next for each commit, and returns those that still stand.
func (c *committer) flushThen(pending []pendingCommit, next func(*pendingCommit) error) []pendingCommit {
	if len(pending) == 0 {
		return nil
	}
	var paths []string
	for _, p := range pending {
		paths = append(paths, p.paths...)
	}
	batch := c.flusher.flushEach(paths)
	standing := pending[:0]
	for _, p := range pending {
		err := batch.errorOf(p.paths...)
		if err == nil {
			err = next(&p)
		}
		if p.writer.fail(err) == nil {
			standing = append(standing, p)
		}
	}
	return standing
}
