package adapter

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"reel/store"
	"reel/video"
	"reel/video/journal"
)

// topic is an open writer. After a failure it fails all that is queued for it,
// and a later send opens the stream anew.
type topic struct {
	owner  *topics
	writer store.EventWriter
	failed atomic.Bool

	// The outbox's goroutine alone uses these. A failed write still lets earlier ones be synced.
	writeFailure, syncFailure error
	closed                    bool
}

func (t *topic) write(payload []byte) error {
	if t.writeFailure == nil {
		t.fail(t.writer.Write(t.owner.ctx, t.owner.settings.RoutingKey, payload))
	}
	return t.writeFailure
}

// sync leaves its outcome in syncFailure.
func (t *topic) sync() {
	if t.closed {
		return
	}
	t.syncFailure = t.writer.Sync(t.owner.ctx)
	if t.fail(t.syncFailure); t.failed.Load() {
		t.close()
	}
}

func (t *topic) close() {
	if !t.closed {
		t.closed = true
		_ = t.writer.Close(t.owner.ctx) // it has been synced, and each message has its outcome
	}
}

// fail logs, as nvmsgbroker hides what its callback is told.
func (t *topic) fail(err error) {
	if err != nil && !t.failed.Swap(true) {
		t.writeFailure = err
		t.owner.logger.Error("messages were not stored", "error", err)
	}
}

// topics are a connection's writers.
type topics struct {
	ctx      context.Context
	store    store.Store
	settings Settings
	logger   *slog.Logger

	// byName holds each *topic, so that sending to one need not wait while another is opened.
	byName  sync.Map
	opening sync.Mutex
	closed  bool
}

func newTopics(ctx context.Context, st store.Store, settings Settings, logger *slog.Logger) *topics {
	return &topics{ctx: ctx, store: st, settings: settings, logger: logger}
}

func (t *topics) working(name string) (*topic, bool) {
	found, _ := t.byName.Load(name)
	known, isKnown := found.(*topic)
	return known, isKnown && !known.failed.Load()
}

func (t *topics) open(name string) (*topic, error) {
	if known, works := t.working(name); works {
		return known, nil
	}
	t.opening.Lock()
	defer t.opening.Unlock()
	if t.closed {
		return nil, ErrDisconnected
	}
	if known, works := t.working(name); works {
		return known, nil
	}
	ctx, cancel := context.WithTimeout(t.ctx, t.settings.Timeout)
	defer cancel()
	writer, err := t.openWriter(ctx, name)
	if err != nil {
		return nil, err
	}
	opened := &topic{owner: t, writer: writer}
	t.byName.Store(name, opened)
	return opened, nil
}

func (t *topics) openWriter(ctx context.Context, text string) (store.EventWriter, error) {
	name, err := parseTopic(text)
	if err != nil {
		return nil, err
	}
	tags, err := t.store.Tags(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		err = t.create(ctx, name)
	}
	if err != nil {
		return nil, err
	}
	if slices.Contains(tags, video.Tag) {
		return nil, fmt.Errorf("%w: %s is a recording, which messages would damage; use %[2]s-events", ErrUnknownTopic, name)
	}
	return t.store.OpenEventWriter(ctx, name)
}

func (t *topics) create(ctx context.Context, name store.Name) error {
	var config store.StreamConfig
	if t.settings.FollowRetention {
		config.Tags = []string{journal.Tag}
	}
	err := t.store.CreateStream(ctx, name, config)
	if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if !t.settings.AllowCreateScope {
		return fmt.Errorf("%w: %w, and allow-create-scope is false", ErrUnknownTopic, err)
	}
	if err := t.store.CreateScope(ctx, name.Scope); err != nil {
		return err
	}
	return t.store.CreateStream(ctx, name, config)
}

// parseTopic holds a topic to the rules for recordings, which keep it off their indexes.
func parseTopic(text string) (store.Name, error) {
	name, err := store.ParseName(text)
	if err == nil {
		err = video.ValidateName(name)
	}
	if err != nil {
		return name, fmt.Errorf("%w: %w", ErrUnknownTopic, err)
	}
	return name, nil
}

// close comes after the outbox has ended.
func (t *topics) close() {
	t.opening.Lock()
	defer t.opening.Unlock()
	t.closed = true
	for _, each := range t.byName.Range {
		each.(*topic).close()
	}
}
