package playback_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/internal/playback"
	"reel/internal/reeltest"
	"reel/video"
)

func TestExportHasALengthAndRanges(t *testing.T) {
	t.Parallel()
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		r, footage := serve(t, st), card
		footage.FrameBytes, footage.Audio, footage.BFrames = 30_000, sounds["aac"], true
		r.record("gate", footage, [2]int{0, 180}, [2]int{900, 1080})
		path := "gate/export.mp4?" + between(70, 1020)
		whole := r.get(path)
		require.Equal(t, strconv.Itoa(len(whole.Body)), whole.Header.Get("Content-Length"))
		require.Equal(t, "attachment; filename=gate-20240101T000002Z.mp4", whole.Header.Get("Content-Disposition"))
		require.Less(t, strings.Index(whole.Body, "moov"), strings.Index(whole.Body, "mdat"))
		for _, span := range [][2]int{{0, 9}, {100, 5_000_000}, {4_500_001, 4_500_001}, {len(whole.Body) - 7, len(whole.Body) - 1}} {
			piece := r.get(path, "Range", fmt.Sprintf("bytes=%d-%d", span[0], span[1]), "If-Range", whole.Header.Get("ETag"))
			require.Equal(t, http.StatusPartialContent, piece.Status)
			require.True(t, whole.Body[span[0]:span[1]+1] == piece.Body, span)
		}
		require.Equal(t, http.StatusRequestedRangeNotSatisfiable, r.get(path, "Range", "bytes=99999999-").Status)
		require.Equal(t, whole.Header.Get("ETag"), reeltest.Send(t, http.MethodHead, r.url(path), "").Header.Get("ETag"))
		for _, format := range []string{"&format=mp4", "&format=fmp4"} {
			require.Equal(t, reeltest.Counting([2]int{60, 180}, [2]int{900, 1020}), reeltest.Numbers(t, r.url(path+format)), format)
			require.InDelta(t, 8, secondsOfSound(t, r.url(path+format)), 0.15)
		}
	})
}

func TestRangesOfAGrowingRecordingComeFromOneFile(t *testing.T) {
	t.Parallel()
	r := serve(t, reeltest.Folder(t))
	r.record("gate", card, [2]int{0, 60})
	first := r.get("gate/export.mp4")
	r.record("gate", card, [2]int{60, 120})
	require.True(t, first.Body[500:] == r.get("gate/export.mp4", "Range", "bytes=500-").Body)
	require.Greater(t, len(r.body("gate/export.mp4")), len(first.Body), "a new download gets all there is")
	require.Equal(t, http.StatusOK, r.get("gate/export.mp4", "Range", "bytes=500-", "If-Range", first.Header.Get("ETag")).Status)
}

func TestAChangeOfTracksLinksToAnotherFile(t *testing.T) {
	t.Parallel()
	r, withSound := serve(t, reeltest.Folder(t)), card
	withSound.Audio = sounds["opus"]
	r.record("gate", card, [2]int{0, 60}, [2]int{90, 120})
	r.record("gate", withSound, [2]int{120, 180})
	for _, format := range []string{"mp4", "fmp4"} {
		first := r.get("gate/export.mp4?format=" + format)
		require.Equal(t, reeltest.Counting([2]int{0, 60}, [2]int{90, 120}), reeltest.Numbers(t, r.save(first.Body)))
		second := r.get("gate/" + regexp.MustCompile(`^<(.*)>; rel="next"$`).FindStringSubmatch(first.Header.Get("Link"))[1])
		require.Equal(t, reeltest.Counting([2]int{120, 180}), reeltest.Numbers(t, r.save(second.Body)))
		require.Empty(t, second.Header.Get("Link"))
	}
}

func TestExportsAreBounded(t *testing.T) {
	t.Parallel()
	r, heavy := serve(t, reeltest.Folder(t)), card
	heavy.FrameBytes = 1 << 20 // more than sockets hold, so that unread replies stay under way
	r.record("gate", heavy, [2]int{0, 60}, [2]int{3e6, 3e6 + 1})
	require.Contains(t, r.get("gate/export.mp4").Body, "at most 25 hours")
	var unread []io.Closer
	for range playback.MaxExports {
		reply, err := http.Get(r.url("gate/export.mp4?" + between(0, 60))) //nolint:bodyclose // below
		require.NoError(t, err)
		unread = append(unread, reply.Body)
	}
	small := "gate/export.mp4?" + between(0, 1)
	require.Equal(t, http.StatusTooManyRequests, r.get(small).Status)
	for _, body := range unread {
		require.NoError(t, body.Close())
	}
	reeltest.Eventually(t, "a free place", func() bool { return r.get(small).Status == http.StatusOK })
}

func TestOnlyExportsThatHappenAreAudited(t *testing.T) {
	t.Parallel()
	r := serve(t, reeltest.Folder(t))
	r.record("gate", card, [2]int{0, 180})
	r.writeAsAnotherTool("text", []video.Buffer{{Time: card.Time(0), Key: true, Payload: []byte("no MP4")}, {Time: card.Time(60), Key: true, Payload: []byte("at all")}})
	for _, format := range []string{"format=mp4", "format=fmp4"} {
		require.Equal(t, http.StatusUnprocessableEntity, r.get("text/export.mp4?"+format).Status)
		r.body("gate/export.mp4?" + format + "&" + between(60, 120))
	}
	trail := reeltest.Output(t, r.Command(t, "audit"))
	require.Len(t, regexp.MustCompile(`exported.*gate.*00:00:02Z to .*00:00:04Z`).FindAllString(trail, -1), 2, trail)
	require.NotContains(t, trail, "stream text")
}
