package playback_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/internal/catalog"
	"reel/internal/playback"
	"reel/internal/reeltest"
	"reel/store"
)

func TestALinkForALaterTimeDoesNotOpenTheLastGOP(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	r := rig{reeltest.Serve(t, st), t, st}
	require.NoError(t, card.RecordAndCrash(t.Context(), st, st.Name("gate"), 0, 100))
	view := r.view("gate")
	for begin, status := range map[int]int{80: http.StatusOK, 200: http.StatusNotFound, 9000: http.StatusNotFound} {
		_, link := r.Link(t, st.Scope, "gate", fmt.Sprintf(`{"begin": %q, "end": %q}`, card.Time(begin), card.Time(begin+600)))
		for _, url := range []string{
			r.url(fmt.Sprintf("gate/media?begin=%d&end=%d&", view.Last.Offset, view.Data.Tail)),
			r.url(fmt.Sprintf("gate/media/%d-%d.mp4?", view.Last.Offset, view.Data.Tail)),
			r.url("gate/export.mp4?"),
			r.URL + "/api/v1/scopes/" + st.Scope + "/streams/gate/preview.mp4?",
		} {
			assert.Equal(t, status, reeltest.Send(t, http.MethodGet, url+link, "").Status, "%s from frame %d", url, begin)
		}
	}
}

type anyone struct{}

func (anyone) MayList(*gin.Context, string) bool { return true }

func (anyone) Watch(*gin.Context, store.Name) (playback.Pass, error) { return playback.Pass{}, nil }

type timedRecorder struct {
	*httptest.ResponseRecorder
	deadline time.Time
}

func (w *timedRecorder) SetWriteDeadline(deadline time.Time) error {
	w.deadline = deadline
	return nil
}

func TestNoReplyWaitsForEverOnAStuckViewer(t *testing.T) {
	t.Parallel()
	r := rig{t: t, st: reeltest.Folder(t)}
	r.record("gate", card, [2]int{0, 120})
	router, service := gin.New(), &playback.Service{Readers: catalog.NewReaders(r.st), Guard: anyone{}}
	defer service.Readers.Close()
	defer service.Close()
	service.Register(router)
	for _, path := range []string{"m3u8", "live.m3u8", "export.mp4", fmt.Sprint("media?begin=0&end=", r.view("gate").Data.Tail)} {
		reply := &timedRecorder{ResponseRecorder: httptest.NewRecorder()}
		router.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/scopes/"+r.st.Scope+"/streams/gate/"+path, nil))
		require.Equal(t, http.StatusOK, reply.Code, path)
		assert.NotZero(t, reply.deadline, path)
	}
}
