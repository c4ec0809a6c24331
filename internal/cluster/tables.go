package cluster

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"

	"reel/internal/manifest"
	"reel/internal/vault"
	"reel/store"
)

const (
	// nodesTable has a beat for each node. It is listed at every look, so it holds nothing else.
	nodesTable = "nodes"
	// planTable has the plan, a short revision that changes with it, and each node's report.
	planTable            = "placement"
	planKey, revisionKey = "plan", "revision"

	largestUnpacked = 64 << 20
)

// plan is never changed once it is made.
type plan struct {
	assignments map[manifest.ID]assignment
	revision    string
	version     store.Version
	// lost says that the store no longer has it, until the leader writes it again.
	lost bool
}

type tables struct {
	place  vault.Place
	opened sync.Map // of store.Table, by name
}

func (t *tables) open(ctx context.Context, name string) (store.Table, error) {
	if table, found := t.opened.Load(name); found {
		return table.(store.Table), nil
	}
	table, err := t.place.Store.OpenTable(ctx, store.Name{Scope: t.place.Scope, Stream: name})
	if err == nil {
		t.opened.Store(name, table)
	}
	return table, err
}

func (t *tables) get(ctx context.Context, key string) (store.Entry, error) {
	table, err := t.open(ctx, planTable)
	if err != nil {
		return store.Entry{}, err
	}
	return table.Get(ctx, []byte(key))
}

func (t *tables) put(ctx context.Context, name string, entries ...store.Entry) ([]store.Version, error) {
	table, err := t.open(ctx, name)
	if err != nil {
		return nil, err
	}
	return table.Put(ctx, entries...)
}

func unconditional(key string, value []byte) store.Entry {
	return store.Entry{Key: []byte(key), Value: value, Version: store.AnyVersion}
}

func (t *tables) beats(ctx context.Context) (map[string]beat, error) {
	table, err := t.open(ctx, nodesTable)
	if err != nil {
		return nil, err
	}
	entries, err := table.Entries(ctx)
	beats := make(map[string]beat, len(entries))
	for _, entry := range entries {
		if b := (beat{version: entry.Version}); json.Unmarshal(entry.Value, &b) == nil {
			beats[string(entry.Key)] = b
		}
	}
	return beats, err
}

func (t *tables) putBeat(ctx context.Context, node string, b beat) error {
	_, err := t.put(ctx, nodesTable, unconditional(node, []byte(b.String())))
	return err
}

// forget may fail, and is then tried again at the next look.
func (t *tables) forget(ctx context.Context, node string, version store.Version) {
	nodes, nodesErr := t.open(ctx, nodesTable)
	reports, reportsErr := t.open(ctx, planTable)
	if errors.Join(nodesErr, reportsErr) == nil && reports.Delete(ctx, []byte(reportKey(node)), store.AnyVersion) == nil {
		_ = nodes.Delete(ctx, []byte(node), version)
	}
}

// plan reads the assignments only if they are no longer the known ones.
func (t *tables) plan(ctx context.Context, known plan) (plan, error) {
	revision, err := t.get(ctx, revisionKey)
	if errors.Is(err, store.ErrNotFound) {
		known.version, known.lost = store.Absent, known.revision != ""
		return known, nil
	}
	if known.version = revision.Version; err != nil || string(revision.Value) == known.revision {
		known.lost = false
		return known, err
	}
	// This may be newer than the revision, in which case it is read again, and no change on top of it is stored.
	stored, err := t.get(ctx, planKey)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return known, err
	}
	var list []assignment
	if known.lost = unpack(stored.Value, &list) != nil; known.lost {
		return known, nil
	}
	known.revision, known.assignments = string(revision.Value), make(map[manifest.ID]assignment, len(list))
	for _, a := range list {
		known.assignments[a.ID] = a
	}
	return known, nil
}

// putPlan fails with store.ErrConflict unless the former plan still stands.
func (t *tables) putPlan(ctx context.Context, former plan, assignments map[manifest.ID]assignment) (plan, error) {
	next := plan{assignments: assignments, revision: rand.Text()}
	packed, err := pack(slices.SortedFunc(maps.Values(assignments), func(a, b assignment) int { return compareIDs(a.ID, b.ID) }))
	if err != nil {
		return former, err
	}
	versions, err := t.put(ctx, planTable, store.Entry{Key: []byte(revisionKey), Value: []byte(next.revision), Version: former.version}, unconditional(planKey, packed))
	if err != nil {
		return former, err
	}
	next.version = versions[0]
	return next, nil
}

func pack(value any) ([]byte, error) {
	var packed bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
	err := errors.Join(json.NewEncoder(compressor).Encode(value), compressor.Close())
	return packed.Bytes(), err
}

func unpack(packed []byte, into any) error {
	plain, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	return json.NewDecoder(io.LimitReader(plain, largestUnpacked)).Decode(into)
}
