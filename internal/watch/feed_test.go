package watch

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/video"
)

func TestAFeedStartsAtTheKeyFrameAndWaitsForCredit(t *testing.T) {
	t.Parallel()
	r := newRig(t, reeltest.Folder(t), video.Interval{})
	r.record("gate", [2]int{0, 100}, [2]int{500, 600})
	c := r.connect()
	c.until("clock")
	c.openGate(1, footage.Time(45))
	_, times := c.until("ready")
	assert.Equal(t, timesOf([2]int{40, 46}), times)

	_, unasked := c.until("clock")
	assert.LessOrEqual(t, len(unasked), 11)
	c.allowAll(1)
	_, rest := c.until("idle")
	assert.Equal(t, timesOf([2]int{46, 100}, [2]int{500, 600}), append(unasked, rest...))

	r.record("gate", [2]int{700, 720})
	_, times = c.until("idle")
	assert.Equal(t, footage.Time(700), times[0], "it goes on when more is recorded")
}

func TestAFeedOfKeyFrames(t *testing.T) {
	t.Parallel()
	r := newRig(t, reeltest.Folder(t), video.Interval{})
	r.record("gate", [2]int{0, 50}, [2]int{500, 530})
	c := r.connect()
	c.send(command{Type: "open", Feed: 1, Scope: r.Scope, Stream: "gate", At: footage.Time(25), KeysOnly: true})
	c.allowAll(1)
	_, times := c.until("idle")
	assert.Equal(t, []index.Time{footage.Time(20), footage.Time(40), footage.Time(500), footage.Time(520)}, times)
}

func TestASlowLiveViewerSkipsToTheNewestKeyFrame(t *testing.T) {
	t.Parallel()
	r := newRig(t, reeltest.Folder(t), video.Interval{})
	r.record("gate", [2]int{0, 50})
	c := r.connect()
	c.openGate(1, 0)
	_, times := c.until("ready")
	assert.Equal(t, timesOf([2]int{40, 50}), times)

	r.record("gate", [2]int{50, 1000})
	_, early := c.until("clock")
	_, later := c.until("clock") // by now the feed may skip again
	c.allowAll(1)
	for times = slices.Concat(early, later); !slices.Contains(times, footage.Time(999)); {
		_, more := c.until("idle")
		times = append(times, more...)
	}
	assert.Less(t, len(times), 50)
}

func TestAFeedThatRetentionOvertakesGoesOnWithWhatIsLeft(t *testing.T) {
	t.Parallel()
	r := newRig(t, reeltest.Folder(t), video.Interval{})
	heavy := footage
	heavy.FrameBytes = 10_000
	require.NoError(t, heavy.Record(t.Context(), r.Store, r.Name("gate"), [2]int{0, 300}))
	c := r.connect()
	c.openGate(1, footage.Time(0))
	c.until("ready")

	reader, err := video.OpenReader(t.Context(), r.Store, r.Name("gate"))
	require.NoError(t, err)
	defer reader.Close()
	view, err := reader.View(t.Context())
	require.NoError(t, err)
	keep, err := view.Seek(t.Context(), footage.Time(200))
	require.NoError(t, err)
	require.NoError(t, view.Truncate(t.Context(), keep))

	c.allowAll(1)
	_, times := c.until("idle")
	assert.Less(t, len(times), 200)
	assert.Equal(t, timesOf([2]int{200, 300}), times[len(times)-100:])
}

func TestAFeedKeepsToItsPass(t *testing.T) {
	t.Parallel()
	r := newRig(t, reeltest.Folder(t), video.Interval{Begin: footage.Time(100), End: footage.Time(150)})
	r.record("gate", [2]int{0, 300})
	c := r.connect()
	for feed, at := range []index.Time{footage.Time(0), footage.Time(100)} {
		c.openGate(feed, at)
		c.allowAll(feed)
		_, times := c.until("idle")
		assert.Equal(t, timesOf([2]int{100, 150}), times)
	}
	for at, status := range map[index.Time]int{0: http.StatusForbidden, footage.Time(200): http.StatusNotFound} {
		c.openGate(status, at)
		refusal, times := c.until("error")
		assert.Equal(t, status, refusal.Status)
		assert.Empty(t, times)
	}
}

func TestAFeedEndsWhenTheViewersRightDoes(t *testing.T) {
	t.Parallel()
	r := newRig(t, reeltest.Folder(t), video.Interval{})
	live := footage
	live.Epoch = index.Now().Add(-time.Second)
	live.Feed(t, r.Store, r.Name("gate"), [2]int{0, 1 << 20})
	c := r.connect()
	c.openGate(1, 0)
	c.allowAll(1)
	c.until("ready")
	r.barred.Store(true)
	refusal, _ := c.until("error")
	assert.Equal(t, http.StatusForbidden, refusal.Status)
}

func TestBadOrdersAreRefusedAndOtherFeedsGoOn(t *testing.T) {
	t.Parallel()
	r := newRig(t, reeltest.Folder(t), video.Interval{})
	r.record("empty")
	writer, err := video.OpenWriter(t.Context(), r.Store, r.Name("text"), video.WriterOptions{})
	require.NoError(t, err)
	require.NoError(t, writer.Write(t.Context(), video.Buffer{Time: footage.Epoch, Key: true, Payload: []byte("not MP4")}))
	require.NoError(t, writer.Close(t.Context()))

	c := r.connect()
	for feed, test := range []struct {
		scope, stream string
		status        int
	}{{"other", "gate", 403}, {r.Scope, "missing", 404}, {r.Scope, "empty", 404}, {r.Scope, "../gate", 400}, {r.Scope, "text", 422}} {
		c.send(command{Type: "open", Feed: feed + 1, Scope: test.scope, Stream: test.stream})
		refusal, _ := c.until("error")
		assert.Equal(t, []int{feed + 1, test.status}, []int{refusal.Feed, refusal.Status}, refusal.Error)
		c.send(command{Type: "close", Feed: feed + 1})
	}

	r.record("gate", [2]int{0, 100})
	for feed := range maxFeeds + 1 {
		c.openGate(feed, footage.Epoch)
	}
	refusal, _ := c.until("error")
	assert.Contains(t, refusal.Error, "at most 32 feeds")
	c.allowAll(3)
	idle, _ := c.until("idle")
	assert.Equal(t, 3, idle.Feed)

	require.NoError(t, c.conn.Write(t.Context(), websocket.MessageText, []byte("{")))
	for err == nil {
		_, _, err = c.conn.Read(t.Context())
	}
	assert.Equal(t, websocket.StatusInvalidFramePayloadData, websocket.CloseStatus(err))
}

func TestAnotherSitesPageGetsNoSocket(t *testing.T) {
	r := newRig(t, reeltest.Folder(t), video.Interval{})
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {"http://localhost:1"}}}
	_, reply, err := websocket.Dial(t.Context(), r.url+"/api/v1/frames", options) //nolint:bodyclose // Dial closes it
	require.Error(t, err)
	assert.Equal(t, http.StatusForbidden, reply.StatusCode)
}
