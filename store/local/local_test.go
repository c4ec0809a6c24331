package local_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/store"
	"reel/store/local"
)

var gate = store.Name{Scope: "yard", Stream: "gate"}

func open(t *testing.T, root string, options local.Options) *local.Store {
	st, err := local.Open(root, options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, st.Close()) })
	return st
}

func newWriter(t *testing.T, st store.Store) store.Writer {
	require.NoError(t, st.CreateScope(t.Context(), gate.Scope))
	require.NoError(t, st.CreateStream(t.Context(), gate, store.StreamConfig{}))
	w, err := st.OpenWriter(t.Context(), gate)
	require.NoError(t, err)
	t.Cleanup(func() { _ = w.Close(t.Context()) }) // some tests break their writer on purpose
	return w
}

func diskUsage(t *testing.T, root string) (bytes int64) {
	require.NoError(t, filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			bytes += 512 * info.Sys().(*syscall.Stat_t).Blocks
		}
		return err
	}))
	return bytes
}

func TestTruncationGivesSpaceBackOnAFullDisk(t *testing.T) {
	root, full := t.TempDir(), false
	st := open(t, root, local.Options{ChunkSize: 1 << 20, Intercept: func(op local.Op, _ string, do func() error) error {
		if full && (op == local.OpCreate || op == local.OpWrite) {
			return syscall.ENOSPC
		}
		return do()
	}})
	w := newWriter(t, st)
	require.NoError(t, w.Append(t.Context(), make([]byte, 4<<20)))
	require.NoError(t, w.Close(t.Context()))
	full = true
	require.NoError(t, st.Truncate(t.Context(), gate, 4<<20-100_000))
	require.Less(t, diskUsage(t, root), int64(150_000))
}

func TestReadingCreatesNothing(t *testing.T) {
	root := filepath.Join(t.TempDir(), "store")
	st := open(t, root, local.Options{})
	scopes, err := st.Scopes(t.Context())
	require.NoError(t, err)
	require.Empty(t, scopes)
	_, err = st.OpenReader(t.Context(), gate)
	require.ErrorIs(t, err, store.ErrNotFound)
	require.NoDirExists(t, root)
}

func TestVolumeThatIsAwayIsNotReplaced(t *testing.T) {
	ctx, root := t.Context(), filepath.Join(t.TempDir(), "volume")
	id, err := open(t, root, local.Options{}).ID()
	require.NoError(t, err)
	require.NoError(t, os.Rename(root, root+"-away"))
	require.NoError(t, os.Mkdir(root, 0o700))

	st := open(t, root, local.Options{ID: id})
	err = st.CreateScope(ctx, "yard")
	require.ErrorIs(t, err, store.ErrUnavailable)
	require.ErrorContains(t, err, "mounted")
	entries, err := os.ReadDir(root)
	require.NoError(t, err)
	require.Empty(t, entries)

	require.NoError(t, open(t, root, local.Options{}).CreateScope(ctx, "stranger"))
	require.ErrorContains(t, st.CreateScope(ctx, "yard"), "another store")

	require.NoError(t, os.RemoveAll(root))
	require.NoError(t, os.Rename(root+"-away", root))
	require.NoError(t, st.CreateScope(ctx, "yard"))
}

func TestNewerFormatIsRefused(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(root, "reel-store.json"), []byte(`{"version":2,"id":"x"}`), 0o600))
	_, err := local.Open(root, local.Options{})
	require.ErrorContains(t, err, "format 2")
}

func TestFailedFlushIsNeverCalledDurable(t *testing.T) {
	failing := make(chan error, 1)
	st := open(t, t.TempDir(), local.Options{Intercept: func(op local.Op, _ string, do func() error) error {
		if op == local.OpSync && len(failing) > 0 {
			return syscall.EIO
		}
		return do()
	}})
	w := newWriter(t, st)
	failing <- nil
	require.NoError(t, w.Append(t.Context(), []byte("doubtful")))
	require.ErrorIs(t, w.Sync(t.Context()), syscall.EIO)
	<-failing
	require.ErrorIs(t, w.Sync(t.Context()), syscall.EIO)
	require.ErrorIs(t, w.Append(t.Context(), []byte("more")), syscall.EIO)
	require.Zero(t, w.Durable())
}

func TestAppendAllocatesNothing(t *testing.T) {
	w, parts := newWriter(t, open(t, t.TempDir(), local.Options{})), [][]byte{make([]byte, 20), make([]byte, 1000)}
	require.Zero(t, testing.AllocsPerRun(1000, func() { _ = w.Append(t.Context(), parts...) }))
	require.EqualValues(t, 1001*1020, w.Offset())
}
