package importer_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/video"
)

const fragmented = "-movflags frag_keyframe+empty_moov"

func TestAGrowingFileIsImportedOnceAndWhole(t *testing.T) {
	t.Parallel()
	st, growing := reeltest.Folder(t), filepath.Join(t.TempDir(), "growing.mp4")
	clip, next := reeltest.Clip(t, picture+sound+x264+fragmented), reeltest.Clip(t, picture+sound+"-vf negate "+x264)
	content, err := os.ReadFile(clip)
	require.NoError(t, err)
	for _, percent := range []int{15, 45, 50, 80} {
		require.NoError(t, os.WriteFile(growing, content[:len(content)*percent/100], 0o600))
		reeltest.Output(t, importCommand(t, st, "--start=-10m", growing))
	}
	require.NoError(t, os.WriteFile(growing, content, 0o600))
	require.Contains(t, reeltest.Output(t, importCommand(t, st, "--start=-10m", growing)), "frames after the")
	_, sums := packets(t, clip)
	_, sumsBack := packets(t, exported(t, st))
	require.Greater(t, len(sumsBack), len(sums)-5, "only sound from before the first picture may go")
	require.Equal(t, sums[len(sums)-len(sumsBack):], sumsBack)

	require.Contains(t, reeltest.Output(t, importCommand(t, st, "--start=-10m", growing, next)), "growing.mp4: already imported")
	require.Equal(t, slices.Concat(reeltest.Pictures(t, clip), reeltest.Pictures(t, next)), reeltest.Pictures(t, exported(t, st)))
}

func TestFilesThatOnlyBeginAlikeAreBothImported(t *testing.T) {
	t.Parallel()
	st, args := reeltest.Folder(t), x264+"-qp 20 "+fragmented
	one, other := reeltest.Clip(t, picture+args), reeltest.Clip(t, picture+"-vf negate=enable='gt(t,3)' "+args)
	require.NotContains(t, reeltest.Output(t, importCommand(t, st, start, one, other)), "already imported")
	require.NotContains(t, reeltest.Output(t, importCommand(t, st, start, one, other)), "frames")
	require.Equal(t, slices.Concat(reeltest.Pictures(t, one), reeltest.Pictures(t, other)), reeltest.Pictures(t, exported(t, st)))
}

func TestAnExpiredImportCountsOnlyInItsOwnRecording(t *testing.T) {
	t.Parallel()
	st, clip := reeltest.Folder(t), reeltest.Clip(t, picture+x264)
	expire := func() {
		reader, err := video.OpenReader(t.Context(), st, st.Name("in"))
		require.NoError(t, err)
		defer reader.Close()
		view, err := reader.View(t.Context())
		require.NoError(t, err)
		keep, err := view.Seek(t.Context(), view.Last.Time-1)
		require.NoError(t, err)
		require.Positive(t, keep.Offset)
		require.NoError(t, view.Truncate(t.Context(), keep))
	}
	reeltest.Output(t, importCommand(t, st, start, clip))
	expire()
	require.Contains(t, reeltest.Output(t, importCommand(t, st, start, clip)), "already imported")

	require.NoError(t, video.Delete(t.Context(), st, st.Name("in")))
	require.NoError(t, reeltest.Footage{Epoch: 1e18}.Record(t.Context(), st, st.Name("in"), [2]int{0, 300}))
	expire()
	require.Contains(t, reeltest.Output(t, importCommand(t, st, start, clip)), "100 frames")
}
