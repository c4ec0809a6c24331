package search

import (
	"context"
	"time"

	"reel/store"
)

// Save writes an index out, however few its new events are.
func (l *Library) Save(ctx context.Context, name store.Name) error {
	return l.withIndex(ctx, name, time.Time{}, func(u *update) error {
		u.worthSaving = true
		return nil
	})
}

// IndexAll is one round of Keep.
func (l *Library) IndexAll(ctx context.Context) error {
	_, err := l.indexAll(ctx, "")
	return err
}
