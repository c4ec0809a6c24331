package watch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/index"
	"reel/internal/catalog"
	"reel/internal/reeltest"
	"reel/store"
	"reel/video"
	"reel/video/synth"
)

type listing struct{ Recordings []Recording }

func TestRecordingsAreDescribed(t *testing.T) {
	r := newRig(t, reeltest.Folder(t), video.Interval{})
	r.record("empty")
	r.record("gate", [2]int{0, 100})
	require.NoError(t, footage.Record(t.Context(), r.Store, store.Name{Scope: "other", Stream: "gate"}, [2]int{0, 10}))
	live := footage
	live.Epoch = index.Now().Add(-5 * time.Second)
	live.Feed(t, r.Store, r.Name("live"), [2]int{0, 1 << 20})

	found := getJSON[listing](r, "/api/v1/recordings").Recordings
	require.Len(t, found, 3)
	assert.Equal(t, Recording{Summary: catalog.Summary{Scope: r.Scope, Stream: "empty"}}, found[0])
	assert.Equal(t, []index.Time{footage.Time(0), footage.Time(100)}, []index.Time{found[1].Begin, found[1].End})
	assert.Regexp(t, `^avc1\.42[0-9A-F]{4}$`, found[1].Video.CodecString)
	assert.Equal(t, []bool{false, true}, []bool{found[1].Live, found[2].Live})

	assert.Equal(t, found[1:2], getJSON[listing](r, "/api/v1/recordings?name=yard/gate&name=yard/gate-sub&name=other/gate").Recordings)
	assert.Equal(t, 403, r.get("/api/v1/recordings?name=other/gate").Status)
	assert.Equal(t, 400, r.get("/api/v1/recordings?name=gate").Status)
}

func TestTheTimelineListsGaps(t *testing.T) {
	r := newRig(t, reeltest.Folder(t), video.Interval{})
	r.record("gate", [2]int{0, 10}, [2]int{20, 30}, [2]int{35, 40}, [2]int{900, 1000})
	path := r.streamPath("gate") + "/timeline"
	gaps := func(query string) []Gap { return getJSON[struct{ Gaps []Gap }](r, path+query).Gaps }
	gap := func(begin, end, count int, seconds float64) Gap {
		return Gap{video.Interval{Begin: footage.Time(begin), End: footage.Time(end)}, count, seconds}
	}
	assert.Equal(t, []Gap{gap(10, 20, 1, 1), gap(30, 35, 1, 0.5), gap(40, 900, 1, 86)}, gaps(""))
	assert.Equal(t, []Gap{gap(10, 35, 2, 1.5), gap(40, 900, 1, 86)}, gaps("?steps=10"))
	assert.Equal(t, []Gap{gap(40, 900, 1, 86)}, gaps("?begin="+footage.Time(500).String()+"&end="+footage.Time(501).String()))
	assert.Equal(t, []Gap{gap(40, 900, 1, 86)}, gaps("?begin=2024-01-15T09:00:50+01:00&end=2024-01-15T09:00:51%2B01:00"))

	for _, query := range []string{"?begin=soon", "?steps=0", "?steps=10001", "?begin=2024-01-02T00:00:00Z&end=2024-01-01T00:00:00Z"} {
		assert.Equal(t, 400, r.get(path+query).Status, query)
	}
	assert.Equal(t, 404, r.get(r.streamPath("missing")+"/timeline").Status)
	assert.Equal(t, 403, r.get("/api/v1/scopes/other/streams/gate/timeline").Status)
}

func TestMergingGapsLosesNoneAndBoundsTheReply(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var gaps []video.Interval
		at, missing := footage.Epoch, 0.0
		for range rapid.IntRange(0, 200).Draw(t, "count") {
			begin := at.Add(time.Duration(rapid.IntRange(1, 100).Draw(t, "video")) * time.Second)
			at = begin.Add(time.Duration(rapid.IntRange(1, 100).Draw(t, "gap")) * time.Second)
			gaps, missing = append(gaps, video.Interval{Begin: begin, End: at}), missing+at.Sub(begin).Seconds()
		}
		steps := rapid.IntRange(1, 50).Draw(t, "steps")
		merged, count := merge(gaps, at.Sub(footage.Epoch)/time.Duration(steps)), 0
		for _, gap := range merged {
			count, missing = count+gap.Count, missing-gap.Seconds
		}
		assert.Len(t, gaps, count)
		assert.Zero(t, missing)
		assert.LessOrEqual(t, len(merged), 2*steps+1)
	})
}

func TestAPreviewIsTheKeyFrameAndKeepsToThePass(t *testing.T) {
	st := reeltest.Folder(t)
	open, bounded := newRig(t, st, video.Interval{}), newRig(t, st, video.Interval{Begin: footage.Time(40), End: footage.Time(70)})
	open.record("gate", [2]int{0, 100}, [2]int{500, 530})
	path := open.streamPath("gate") + "/preview.mp4"
	for _, test := range []struct {
		rig     *rig
		at, key int
	}{{open, 0, 0}, {open, 59, 40}, {open, 300, 500}, {open, 9000, 520}, {bounded, 0, 40}, {bounded, 510, 60}} {
		reply := test.rig.get(path + "?at=" + footage.Time(test.at).String())
		require.Equal(t, 200, reply.Status, reply.Body)
		assert.Equal(t, footage.Time(test.key).String(), reply.Header.Get("Reel-Time"))
		_, sample, _ := strings.Cut(reply.Body, "mdat")
		stamp, _ := synth.ReadSampleStamp([]byte(sample))
		assert.EqualValues(t, test.key, stamp.Number)
	}
	file := filepath.Join(t.TempDir(), "preview.mp4")
	require.NoError(t, os.WriteFile(file, []byte(open.get(path).Body), 0o600))
	assert.Len(t, reeltest.Pictures(t, file), 1)

	inGap := newRig(t, st, video.Interval{Begin: footage.Time(200), End: footage.Time(300)})
	assert.Equal(t, 404, inGap.get(path).Status)
}
