package clips_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/internal/catalog"
	"reel/internal/clips"
	"reel/internal/reeltest"
	"reel/store"
	"reel/video"
)

var card = reeltest.Footage{Epoch: 1e18}

func request(name, stream string, first, end int) string {
	return fmt.Sprintf(`{"name": %q, "stream": %q, "begin": %q, "end": %q}`, name, stream, card.Time(first), card.Time(end))
}

func TestAClipOutlivesItsSource(t *testing.T) {
	t.Parallel()
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		a, path := reeltest.Serve(t, st, "--public-read"), "/api/v1/scopes/"+st.Scope+"/clips"
		require.JSONEq(t, `{"clips": []}`, a.Do(t, http.MethodGet, path, "").Body)
		require.NoError(t, card.Record(t.Context(), st, st.Name("gate"), [2]int{0, 180}, [2]int{900, 1080}))
		var made clips.Clip
		a.JSON(t, http.MethodPost, path, request("fox", "gate", 70, 1000), &made)
		require.Equal(t, clips.Clip{Name: "fox", Stream: "gate", Begin: card.Time(60), End: made.End, Bytes: made.Bytes, Recording: "clip.fox"}, made)
		require.Equal(t, 1000, card.Number(made.End))

		for body, status := range map[string]int{
			request("fox", "gate", 0, 60): 409, request("a b", "gate", 0, 60): 400, request("", "gate", 0, 60): 400, request("fox-index", "gate", 0, 60): 400,
			request("x", "none", 0, 60): 404, request("x", "gate", 300, 400): 404, request("x", "gate", 60, 0): 400, `{"name": "x", "stream": "gate"}`: 400,
		} {
			require.Equal(t, status, a.Do(t, http.MethodPost, path, body).Status, body)
		}
		viewer := []string{"Authorization", "Bearer " + a.NewToken(t, st.Scope, "viewer")}
		require.Equal(t, http.StatusForbidden, reeltest.Send(t, http.MethodPost, a.URL+path, request("x", "gate", 0, 60), viewer...).Status)
		require.Equal(t, http.StatusForbidden, reeltest.Send(t, http.MethodDelete, a.URL+path+"/fox", "", viewer...).Status)

		require.NoError(t, video.Delete(t.Context(), st, st.Name("gate")))
		var listed struct{ Clips []clips.Clip }
		a.JSON(t, http.MethodGet, path, "", &listed)
		require.Equal(t, []clips.Clip{made}, listed.Clips)
		shown := reeltest.Numbers(t, a.URL+"/scopes/"+st.Scope+"/streams/clip.fox/m3u8")
		require.Equal(t, append(append(reeltest.Counting([2]int{60, 180}), reeltest.Blue), reeltest.Counting([2]int{900, 1000})...), shown)
		reeltest.Output(t, reeltest.Reel(t, st.Env, "check", st.Name("clip.fox").String()))

		a.JSON(t, http.MethodDelete, path+"/fox", "", nil)
		require.Equal(t, http.StatusNotFound, a.Do(t, http.MethodDelete, path+"/fox", "").Status)
		streams, err := st.Streams(t.Context(), st.Scope, "")
		require.NoError(t, err)
		require.Empty(t, streams)
	})
}

func TestAClipIsNeverHalfMade(t *testing.T) {
	t.Parallel()
	st, ctx := reeltest.Folder(t), t.Context()
	require.NoError(t, card.Record(ctx, st, st.Name("gate"), [2]int{0, 180}))
	readers, copied := catalog.NewReaders(st), 0
	defer readers.Close()
	otherServer := &clips.Library{Readers: readers}
	library := &clips.Library{Readers: readers, Room: func() error {
		if copied++; copied < 100 {
			return nil
		}
		listed, err := otherServer.List(ctx, st.Scope)
		require.NoError(t, err)
		require.Empty(t, listed)
		recordings, err := video.List(ctx, st, st.Scope)
		require.NoError(t, err)
		require.Equal(t, []string{"gate"}, recordings)
		_, err = st.Tags(ctx, st.Name("clip.fox"))
		require.NoError(t, err, "a draft that is being written is left alone")
		return errors.New("the disk is full")
	}}
	all := video.Interval{Begin: card.Time(0), End: card.Time(180)}
	_, err := library.Create(ctx, "fox", st.Name("gate"), all)
	require.ErrorIs(t, err, clips.ErrNoRoom)
	streams, err := st.Streams(ctx, st.Scope, "")
	require.NoError(t, err)
	require.Len(t, streams, 3, "only the source's streams remain")

	// This is what a server that is killed leaves.
	require.NoError(t, card.RecordAndCrash(ctx, st, st.Name("clip.fox"), 0, 10))
	require.NoError(t, st.SetTags(ctx, st.Name("clip.fox"), []string{"clip-draft"}))
	clip, err := otherServer.Create(ctx, "fox", st.Name("gate"), all)
	require.NoError(t, err)
	require.Equal(t, 180, card.Number(clip.End))
	_, err = video.OpenWriter(ctx, st, st.Name("clip.fox"), video.WriterOptions{})
	require.ErrorIs(t, err, store.ErrSealed)
}

func TestOverwritingSparesClips(t *testing.T) {
	t.Parallel()
	st, ctx := reeltest.Folder(t), t.Context()
	require.NoError(t, card.Record(ctx, st, st.Name("gate"), [2]int{0, 600}))
	readers := catalog.NewReaders(st)
	defer readers.Close()
	library := &clips.Library{Readers: readers}
	clip, err := library.Create(ctx, "fox", st.Name("gate"), video.Interval{Begin: card.Time(0), End: card.Time(600)})
	require.NoError(t, err)
	a := reeltest.Serve(t, st, "--when-full=overwrite", "--min-free=1EB")
	a.Await(t, "no more video to overwrite")
	after, err := catalog.List(ctx, st, st.Scope)
	require.NoError(t, err)
	require.Equal(t, clip.Bytes, after[0].Bytes)
	require.Less(t, after[1].Bytes, clip.Bytes/2)
}

func TestADamagedClipHidesNoOthers(t *testing.T) {
	t.Parallel()
	st, ctx := reeltest.Folder(t), t.Context()
	require.NoError(t, card.Record(ctx, st, st.Name("gate"), [2]int{0, 60}))
	readers := catalog.NewReaders(st)
	defer readers.Close()
	library := &clips.Library{Readers: readers}
	var sound clips.Clip
	for _, name := range []string{"cat", "fox"} {
		var err error
		sound, err = library.Create(ctx, name, st.Name("gate"), video.Interval{Begin: card.Time(0), End: card.Time(60)})
		require.NoError(t, err)
	}
	require.NoError(t, os.Truncate(filepath.Join(st.Folder, st.Scope, "clip.cat", "state"), 0))
	listed, err := library.List(ctx, st.Scope)
	require.NoError(t, err)
	require.Equal(t, []clips.Clip{{Name: "cat", Stream: "gate", Recording: "clip.cat"}, sound}, listed)
	require.NoError(t, library.Delete(ctx, st.Scope, "cat"))
}
