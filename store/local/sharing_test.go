package local_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/store/local"
)

// It is not parallel, as the umask is the whole process's.
func TestOnlyASharedFolderOverridesTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	for parentMode, want := range map[fs.FileMode][]string{
		fs.ModeSetgid | 0o770: {"dgrwxrwx---", "-rw-rw----"},
		fs.ModeSetgid | 0o750: {"dgrwx------", "-rw-------"},
		0o770:                 {"drwx------", "-rw-------"},
	} {
		parent := t.TempDir()
		require.NoError(t, os.Chmod(parent, parentMode))
		root := filepath.Join(parent, "store")
		require.NoError(t, newWriter(t, open(t, root, local.Options{ChunkSize: 4096})).Append(t.Context(), make([]byte, 10000)))
		require.NoError(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
			if err == nil {
				assert.Contains(t, want, info.Mode().String(), "%s in a folder of %s", path, parentMode)
			}
			return err
		}))
	}
}
