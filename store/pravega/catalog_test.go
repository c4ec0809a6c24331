package pravega_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/store"
)

// A controller lists tagged streams part by part.
func TestStreamsAreInThePartsOfTheTagIndexThatWeExpect(t *testing.T) {
	f := plainFixture(t)
	for i := range 8 {
		require.NoError(t, f.direct.CreateStream(f.ctx, store.Name{Scope: f.scope, Stream: fmt.Sprint("c", i)}, store.StreamConfig{Tags: []string{"video"}}))
	}
	parts, err := f.direct.TagParts(f.ctx, f.scope, "video")
	require.NoError(t, err)
	require.Len(t, parts, 8)
	require.IsNonDecreasing(t, parts)
	require.Less(t, parts[0], parts[7])
}

func TestTagsOfASealedStreamAreRefusedAndItCanStillBeDeleted(t *testing.T) {
	f := plainFixture(t)
	for stream, segments := range map[string]int{"one": 1, "many": 3} {
		name := f.create(stream, segments)
		require.NoError(t, f.direct.Seal(f.ctx, name))
		require.ErrorIs(t, f.direct.SetTags(f.ctx, name, []string{"video"}), store.ErrSealed)
		require.NoError(t, f.direct.DeleteStream(f.ctx, name))
	}
}
