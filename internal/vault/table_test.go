package vault_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"reel/internal/reeltest"
	"reel/internal/vault"
	"reel/store"
)

func newPlace(t *testing.T, st reeltest.Store) vault.Place {
	path := filepath.Join(t.TempDir(), "new", "key")
	key, err := vault.LoadKey(path)
	require.NoError(t, err)
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.EqualValues(t, 0o600, info.Mode().Perm())
	return vault.Place{Store: st.Store, Scope: st.Scope, Key: key, Folder: t.TempDir(), Logger: slog.New(slog.DiscardHandler)}
}

func set[T any](table *vault.Table[T], changes map[string]*T) error {
	return table.Update(context.Background(), func(map[string]*T) (map[string]*T, error) { return changes, nil })
}

func TestServersThatChangeAtOnceLoseNothing(t *testing.T) {
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		const servers, rounds = 3, 10
		place := newPlace(t, st)
		var group errgroup.Group
		for range servers {
			place.Folder = t.TempDir()
			table := vault.Open[int](place, "counts", nil)
			for range rounds {
				group.Go(func() error {
					return table.Update(t.Context(), func(values map[string]*int) (map[string]*int, error) {
						if values["n"] == nil {
							return map[string]*int{"n": new(1), "doomed": new(0)}, nil
						}
						return map[string]*int{"n": new(*values["n"] + 1), "doomed": nil}, nil
					})
				})
			}
		}
		require.NoError(t, group.Wait())
		place.Folder = t.TempDir()
		fresh := vault.Open[int](place, "counts", nil)
		require.NoError(t, fresh.Refresh(t.Context()))
		assert.Equal(t, map[string]*int{"n": new(servers * rounds)}, fresh.Values())
		assert.Empty(t, fresh.Unreadable())
	})
}

func TestOnlyTheKeyReadsOrWrites(t *testing.T) {
	st := reeltest.Folder(t)
	place := newPlace(t, st)
	table := vault.Open[string](place, "words", nil)
	require.NoError(t, set(table, map[string]*string{"a": new("hunter2")}))

	stranger := vault.Open[string](newPlace(t, st), "words", nil)
	require.NoError(t, set(stranger, map[string]*string{"planted": new("x")}))
	assert.Equal(t, []string{"a"}, stranger.Unreadable())

	raw, err := st.OpenTable(t.Context(), st.Name("words"))
	require.NoError(t, err)
	entry, err := raw.Get(t.Context(), []byte("a"))
	require.NoError(t, err)
	assert.NotContains(t, string(entry.Value), "hunter2")
	_, err = raw.Put(t.Context(), store.Entry{Key: []byte("moved"), Value: entry.Value, Version: store.Absent})
	require.NoError(t, err)

	require.NoError(t, table.Refresh(t.Context()))
	assert.Equal(t, map[string]*string{"a": new("hunter2")}, table.Values())
	assert.Equal(t, []string{"moved", "planted"}, table.Unreadable())
}

func TestTheCopyStartsATableAndRefillsAnEmptiedStore(t *testing.T) {
	place := newPlace(t, reeltest.Folder(t))
	want := map[string]*string{"a": new("kept")}
	require.NoError(t, set(vault.Open[string](place, "words", nil), want))

	place.Store = reeltest.Folder(t).Store
	restarted := vault.Open[string](place, "words", nil)
	assert.Equal(t, want, restarted.Values())
	require.NoError(t, restarted.Refresh(t.Context()))

	place.Folder = t.TempDir()
	other := vault.Open[string](place, "words", nil)
	require.NoError(t, other.Refresh(t.Context()))
	assert.Equal(t, want, other.Values())
}
