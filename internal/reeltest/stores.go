package reeltest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"reel/store"
	"reel/store/connect"
	"reel/store/local"
	"reel/store/pravega/pravegatest"
)

// Store is a store for one test, with a scope's name that is the test's alone.
type Store struct {
	store.Store
	Scope string
	// Env points a child process at the store.
	Env []string
	// Folder is empty for Pravega.
	Folder string
}

// Name is a stream in the test's scope.
func (s Store) Name(stream string) store.Name { return store.Name{Scope: s.Scope, Stream: stream} }

// Folder is an empty embedded store.
func Folder(t testing.TB) Store {
	folder := t.TempDir()
	st, err := local.Open(folder, local.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, st.Close()) })
	return Store{st, "yard", []string{"PRAVEGA_CONTROLLER_URI=" + connect.FolderURI(folder)}, folder}
}

// Pravega is a client of a real server.
func Pravega(t testing.TB, server *pravegatest.Server) Store {
	return Store{server.Open(t), pravegatest.Scope(), server.Env, ""}
}

// OnBothStores runs a test on a folder and on Pravega, in parallel.
func OnBothStores(t *testing.T, test func(*testing.T, Store)) {
	t.Run("Folder", func(t *testing.T) {
		t.Parallel()
		test(t, Folder(t))
	})
	t.Run("Pravega", func(t *testing.T) {
		t.Parallel()
		test(t, Pravega(t, pravegatest.Plain(t)))
	})
}
