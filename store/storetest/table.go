package storetest

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"reel/store"
)

var tableTests = map[string]func(*testing.T, *fixture){
	"TableConditions": func(t *testing.T, f *fixture) {
		table, key := f.table(f.store), []byte("key")
		_, err := table.Get(f.ctx, key)
		require.ErrorIs(t, err, store.ErrNotFound)
		_, err = table.Put(f.ctx, entry("key", "v", 5))
		require.ErrorIs(t, err, store.ErrConflict)

		first, err := table.Put(f.ctx, entry("key", "one", store.Absent))
		require.NoError(t, err)
		_, err = table.Put(f.ctx, entry("key", "again", store.Absent))
		require.ErrorIs(t, err, store.ErrConflict)
		second, err := table.Put(f.ctx, entry("key", "two", first[0]))
		require.NoError(t, err)
		got, err := f.table(f.other).Get(f.ctx, key)
		require.NoError(t, err)
		require.Equal(t, entry("key", "two", second[0]), got)

		require.ErrorIs(t, table.Delete(f.ctx, key, first[0]), store.ErrConflict)
		require.NoError(t, table.Delete(f.ctx, key, second[0]))
		require.NoError(t, table.Delete(f.ctx, key, store.AnyVersion))
		_, err = table.Put(f.ctx, entry("key", "three", store.Absent))
		require.NoError(t, err)
		_, err = table.Put(f.ctx, entry("key", "stale", first[0]))
		require.ErrorIs(t, err, store.ErrConflict, "a version is never reused")
	},

	"TableBatchIsAtomic": func(t *testing.T, f *fixture) {
		table := f.table(f.store)
		var batch []store.Entry
		for i := range 1500 {
			batch = append(batch, entry(fmt.Sprintf("%04d", i), fmt.Sprint(i), store.AnyVersion))
		}
		versions, err := table.Put(f.ctx, batch...)
		require.NoError(t, err)
		_, err = table.Put(f.ctx, entry("new", "v", store.Absent), entry("0007", "v", store.Absent))
		require.ErrorIs(t, err, store.ErrConflict)

		for i := range batch {
			batch[i].Version = versions[i]
		}
		entries, err := f.table(f.other).Entries(f.ctx)
		require.NoError(t, err)
		require.Equal(t, batch, entries)
		names, err := f.store.Streams(f.ctx, f.name.Scope, "")
		require.NoError(t, err)
		require.Equal(t, []string{"stream"}, names)
	},

	"TableLimitsWithoutAScope": func(t *testing.T, f *fixture) {
		f.name.Scope += "-absent"
		table := f.table(f.store)
		_, err := table.Put(f.ctx, entry("key", "", store.AnyVersion))
		require.ErrorIs(t, err, store.ErrInvalid)
		largest := store.Entry{Key: []byte("key"), Value: randomBytes(3, store.MaxValueSize), Version: store.Absent}
		_, err = table.Put(f.ctx, largest)
		require.NoError(t, err)
		largest.Value = append(largest.Value, 0)
		_, err = table.Put(f.ctx, largest)
		require.ErrorIs(t, err, store.ErrTooLarge)
	},

	"CompareAndSwapLosesNoUpdate": func(t *testing.T, f *fixture) {
		const workers, rounds = 4, 10
		_, err := f.table(f.store).Put(f.ctx, entry("count", "\x00", store.Absent))
		require.NoError(t, err)
		var group errgroup.Group
		for worker := range workers {
			table := f.table([]store.Store{f.store, f.other}[worker%2])
			group.Go(func() error { return increment(f, table, rounds) })
		}
		require.NoError(t, group.Wait())
		count, err := f.table(f.other).Get(f.ctx, []byte("count"))
		require.NoError(t, err)
		require.EqualValues(t, workers*rounds, count.Value[0])
	},
}

func increment(f *fixture, table store.Table, times int) error {
	for times > 0 {
		count, err := table.Get(f.ctx, []byte("count"))
		if err != nil {
			return err
		}
		count.Value[0]++
		if _, err = table.Put(f.ctx, count); err == nil {
			times--
		} else if !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
	return nil
}

func entry(key, value string, version store.Version) store.Entry {
	return store.Entry{Key: []byte(key), Value: []byte(value), Version: version}
}

func (f *fixture) table(client store.Store) store.Table {
	table, err := client.OpenTable(f.ctx, f.sibling("table"))
	require.NoError(f.t, err)
	return table
}
