package playback_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/bluenviron/gohlslib/v2/pkg/playlist"
	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/video"
)

// card is footage from 2024-01-01T00:00:00Z on, at 30 frames a second.
var card = reeltest.Footage{Epoch: index.FromUTC(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC))}

// rig is a real server that anyone may watch.
type rig struct {
	*reeltest.Appliance
	t  *testing.T
	st reeltest.Store
}

func serve(t *testing.T, st reeltest.Store) rig {
	return rig{reeltest.Serve(t, st, "--public-read"), t, st}
}

// in is the same server for a subtest.
func (r rig) in(t *testing.T) rig { return rig{r.Appliance, t, r.st} }

func (r rig) record(stream string, footage reeltest.Footage, runs ...[2]int) {
	require.NoError(r.t, footage.Record(r.t.Context(), r.st, r.st.Name(stream), runs...))
}

// url takes what follows streams/.
func (r rig) url(path string) string { return r.URL + "/scopes/" + r.st.Scope + "/streams/" + path }

func (r rig) get(path string, headers ...string) reeltest.Reply {
	return reeltest.Send(r.t, http.MethodGet, r.url(path), "", headers...)
}

func (r rig) body(path string) string {
	r.t.Helper()
	reply := r.get(path)
	require.Equal(r.t, http.StatusOK, reply.Status, "%s: %.300s", path, reply.Body)
	return reply.Body
}

func (r rig) playlist(path string) *playlist.Media {
	r.t.Helper()
	var list playlist.Media
	require.NoError(r.t, list.Unmarshal([]byte(r.body(path))))
	return &list
}

func (r rig) view(stream string) *video.View {
	reader, err := video.OpenReader(r.t.Context(), r.st, r.st.Name(stream))
	require.NoError(r.t, err)
	r.t.Cleanup(func() { reader.Close() })
	view, err := reader.View(r.t.Context())
	require.NoError(r.t, err)
	return view
}

func (r rig) save(content string) string {
	path := filepath.Join(r.t.TempDir(), "saved.mp4")
	require.NoError(r.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// between is the query for the card's frames first to end-1.
func between(first, end int) string {
	return "begin=" + card.Time(first).String() + "&end=" + card.Time(end).String()
}

func uris(list *playlist.Media) (all []string) {
	for _, segment := range list.Segments {
		all = append(all, segment.URI)
	}
	return all
}
