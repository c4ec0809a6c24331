package connect_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"reel/store"
	"reel/store/connect"
)

func TestFolderURIs(t *testing.T) {
	folder, isFolder, err := connect.Folder(connect.FolderURI("/srv/50% of #1?"))
	require.NoError(t, err)
	require.True(t, isFolder)
	require.Equal(t, "/srv/50% of #1?", folder)
	_, _, err = connect.Folder("file://srv/reel")
	require.ErrorIs(t, err, store.ErrInvalid)
}

// Opening contacts no server, but does read the credentials that it will use.
func TestAnonymousReadsNoCredentials(t *testing.T) {
	missing := t.TempDir() + "/keycloak.json"
	t.Setenv("KEYCLOAK_SERVICE_ACCOUNT_FILE", missing)
	_, err := connect.Open(t.Context(), "tcp://127.0.0.1:1", connect.Options{})
	require.ErrorContains(t, err, missing)
	st, err := connect.Open(t.Context(), "tcp://127.0.0.1:1", connect.Options{KeycloakFile: missing, Anonymous: true})
	require.NoError(t, err)
	require.NoError(t, st.Close())
}
