// Package trail is the audit trail: who changed or exported what, and when. It
// is one event stream a month, and each entry is also in the server's log.
package trail

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"slices"
	"time"

	"reel/store"
)

const (
	streamPrefix = "audit-"
	// A request waits no longer than this for a store that is away.
	writeTimeout = 10 * time.Second
)

// Entry is one deed.
type Entry struct {
	Time time.Time `json:"time"`
	// Actor is who did it, as in "user ada", and Address is from where.
	Actor   string `json:"actor"`
	Address string `json:"address,omitempty"`
	Action  string `json:"action"`
	// Scope is empty for what concerns the whole appliance.
	Scope  string `json:"scope,omitempty"`
	Target string `json:"target,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// Trail is safe for concurrent use.
type Trail struct {
	Store store.Store
	// Scope holds the streams.
	Scope  string
	Logger *slog.Logger
}

// Record stores entries durably, even if ctx has ended. If the store fails, the log still has them.
func (t *Trail) Record(ctx context.Context, entries ...Entry) {
	if len(entries) == 0 {
		return
	}
	now := time.Now().UTC()
	for i, e := range entries {
		entries[i].Time = now
		t.Logger.Info("audit", "actor", e.Actor, "address", e.Address, "action", e.Action, "scope", e.Scope, "target", e.Target, "detail", e.Detail)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	if err := t.write(ctx, store.Name{Scope: t.Scope, Stream: streamPrefix + now.Format("2006-01")}, entries); err != nil {
		t.Logger.Error("the audit trail is missing the entries above", "error", err)
	}
}

func (t *Trail) write(ctx context.Context, name store.Name, entries []Entry) error {
	writer, err := t.Store.OpenEventWriter(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		_ = t.Store.CreateScope(ctx, t.Scope) // the next call says if it is still missing
		if err = t.Store.CreateStream(ctx, name, store.StreamConfig{}); err == nil {
			writer, err = t.Store.OpenEventWriter(ctx, name)
		}
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		event, _ := json.Marshal(entry) // it is all strings
		if err = writer.Write(ctx, "", event); err != nil {
			break
		}
	}
	return errors.Join(err, writer.Close(ctx))
}

// Latest returns up to limit entries that match, newest first. It reads no more months than it needs.
func (t *Trail) Latest(ctx context.Context, limit int, match func(Entry) bool) ([]Entry, error) {
	streams, err := t.Store.Streams(ctx, t.Scope, "")
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	found := []Entry{}
	for _, stream := range slices.Backward(streams) {
		if _, err := time.Parse(streamPrefix+"2006-01", stream); err != nil || len(found) == limit {
			continue
		}
		month, err := t.read(ctx, store.Name{Scope: t.Scope, Stream: stream}, limit-len(found), match)
		if err != nil {
			return nil, err
		}
		slices.Reverse(month)
		found = append(found, month...)
	}
	return found, nil
}

// read returns the last entries that match.
func (t *Trail) read(ctx context.Context, name store.Name, limit int, match func(Entry) bool) (entries []Entry, err error) {
	reader, err := t.Store.OpenEventReader(ctx, name, store.EventReadOptions{})
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	for {
		event, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, err
		}
		var entry Entry
		if json.Unmarshal(event, &entry) == nil && match(entry) {
			entries = append(entries[max(0, len(entries)+1-limit):], entry)
		}
	}
}
