package watch

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/catalog"
	"reel/internal/playback"
	"reel/internal/reeltest"
	"reel/internal/respond"
	"reel/store"
	"reel/video"
)

var footage = reeltest.Footage{Epoch: index.FromUTC(time.Date(2024, 1, 15, 8, 0, 0, 0, time.UTC)), Width: 160, Height: 90, FPS: 10}

// rig serves a store, and is its own guard.
type rig struct {
	reeltest.Store
	t      *testing.T
	url    string
	within video.Interval
	barred atomic.Bool
}

func (r *rig) MayList(_ *gin.Context, scope string) bool { return scope == r.Scope }

func (r *rig) Watch(_ *gin.Context, name store.Name) (playback.Pass, error) {
	if name.Scope != r.Scope || r.barred.Load() {
		return playback.Pass{}, respond.ErrForbidden
	}
	return playback.Pass{Within: r.within}, nil
}

func init() { gin.SetMode(gin.TestMode) }

func newRig(t *testing.T, st reeltest.Store, within video.Interval) *rig {
	r, router, readers := &rig{Store: st, t: t, within: within}, gin.New(), catalog.NewReaders(st)
	(&Service{Readers: readers, Guard: r}).Register(router)
	server := httptest.NewServer(router)
	t.Cleanup(readers.Close)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *rig) record(stream string, runs ...[2]int) {
	require.NoError(r.t, footage.Record(r.t.Context(), r.Store, r.Name(stream), runs...))
}

func (r *rig) get(path string) reeltest.Reply { return reeltest.Send(r.t, "GET", r.url+path, "") }

func (r *rig) streamPath(stream string) string {
	return "/api/v1/scopes/" + r.Scope + "/streams/" + stream
}

func getJSON[T any](r *rig, path string) (value T) {
	reply := r.get(path)
	require.Equal(r.t, 200, reply.Status, reply.Body)
	require.NoError(r.t, json.Unmarshal([]byte(reply.Body), &value))
	return value
}

// client is a player's end of the socket.
type client struct {
	*rig
	conn *websocket.Conn
}

func (r *rig) connect() client {
	conn, _, err := websocket.Dial(r.t.Context(), r.url+"/api/v1/frames", nil) //nolint:bodyclose // Dial closes it
	require.NoError(r.t, err)
	conn.SetReadLimit(-1)
	r.t.Cleanup(func() { _ = conn.CloseNow() })
	return client{r, conn}
}

func (c client) send(order command) { require.NoError(c.t, wsjson.Write(c.t.Context(), c.conn, order)) }

func (c client) openGate(feed int, at index.Time) {
	c.send(command{Type: "open", Feed: feed, Scope: c.Scope, Stream: "gate", At: at})
}

func (c client) allowAll(feed int) {
	c.send(command{Type: "credit", Feed: feed, Until: 1e9})
}

// until reads up to a notice of a type, and returns that and the times of the pictures before it.
func (c client) until(kind string) (last notice, times []index.Time) {
	c.t.Helper()
	for last.Type != kind {
		ctx, cancel := context.WithTimeout(c.t.Context(), reeltest.Patience)
		_, message, err := c.conn.Read(ctx)
		cancel()
		require.NoError(c.t, err)
		line, _, _ := bytes.Cut(message, []byte("\n"))
		last = notice{}
		require.NoError(c.t, json.Unmarshal(line, &last))
		require.True(c.t, last.Type != "error" || kind == "error", last.Error)
		for _, picture := range last.Pictures {
			times = append(times, index.FromUTC(time.UnixMilli(picture.Time)))
		}
	}
	return last, times
}

// timesOf lists the times of frames in runs, each given by its first and end number.
func timesOf(runs ...[2]int) (times []index.Time) {
	for _, run := range runs {
		for number := run[0]; number < run[1]; number++ {
			times = append(times, footage.Time(number))
		}
	}
	return times
}
