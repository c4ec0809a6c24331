package pravega_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"reel/store"
)

func TestTagsOfASealedStreamAreRefusedAndItCanStillBeDeleted(t *testing.T) {
	f := plainFixture(t)
	for stream, segments := range map[string]int{"one": 1, "many": 3} {
		name := f.create(stream, segments)
		require.NoError(t, f.direct.Seal(f.ctx, name))
		require.ErrorIs(t, f.direct.SetTags(f.ctx, name, []string{"video"}), store.ErrSealed)
		require.NoError(t, f.direct.DeleteStream(f.ctx, name))
	}
}
