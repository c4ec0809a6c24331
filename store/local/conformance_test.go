package local_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"reel/store"
	"reel/store/local"
	"reel/store/storetest"
)

func TestConformance(t *testing.T) {
	for name, chunkSize := range map[string]int64{"DefaultChunks": 0, "SmallChunks": 70_001} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			storetest.Run(t, func(t *testing.T) store.Store {
				s, err := local.Open(root, local.Options{ChunkSize: chunkSize})
				require.NoError(t, err)
				return s
			})
		})
	}
}
