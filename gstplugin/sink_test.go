//go:build gstreamer

package gstplugin

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/retention"
	"reel/video"
	"reel/video/fmp4"
)

const ran, dis = index.RandomAccess, index.Discontinuity

func TestIndexIntervalsAndACut(t *testing.T) {
	onBothStores(t, func(r rig) {
		r.record(pictures(150)+" ! "+fromT0, "stream=yard/gate index-min-sec=1 seal=true")
		const second = 30 * (video.HeaderSize + 64*48*3/2)
		assert.Equal(r, []index.Record{
			{Flags: ran | dis, Time: t0}, {Flags: ran, Time: at(1), Offset: second}, {Flags: ran, Time: at(2), Offset: 2 * second},
			{Flags: ran, Time: at(3), Offset: 3 * second}, {Flags: ran, Time: at(4), Offset: 4 * second}, {Time: at(5), Offset: 5 * second},
		}, r.records("gate"))
		_, err := retention.CutBefore(r.Context(), r.store, r.store.Name("gate"), at(1))
		require.NoError(r, err)
		for _, mode := range []string{"earliest", "no-seek"} {
			left := r.buffers("pravegasrc stream=yard/gate start-mode=" + mode)
			require.Len(r, left, 120)
			assert.Equal(r, at(1), left[0].pts)
		}
		r.fails("fakesrc ! pravegasink stream=yard/gate", "sealed")

		// A seek goes back past the forced records to where decoding can start.
		r.record(h264(60, 0), "stream=yard/forced index-min-sec=0.1 index-max-sec=0.3 seal=true")
		assert.Len(r, r.records("forced"), 7)
		assert.Equal(r, at(1), r.buffers("pravegasrc stream=yard/forced start-mode=timestamp start-utc=2001-02-03T04:00:01.9Z")[0].pts)
	})
}

func TestEveryContainerDecodes(t *testing.T) {
	for name, c := range map[string]struct {
		bFrames int
		mux     string
		slack   time.Duration
	}{
		"MP4": {0, toMP4, 0}, "B-frames": {2, toMP4, 0}, "TS": {0, "mpegtsmux", 126 * time.Millisecond},
		"long fragments": {2, "mp4mux streamable=true fragment-duration=1000 ! fragmp4pay", 0},
	} {
		t.Run(name, func(t *testing.T) {
			onBothStores(t, func(r rig) {
				r.record(h264(300, c.bFrames)+" ! "+c.mux, "stream=yard/gate seal=true")
				for _, cut := range []int{0, 1} {
					_, err := retention.CutBefore(r.Context(), r.store, r.store.Name("gate"), at(float64(cut)))
					require.NoError(r, err)
					decoded := r.buffers("pravegasrc stream=yard/gate ! decodebin")
					require.Len(r, decoded, 300-30*cut)
					for i, picture := range decoded {
						r.near(t0.Add(time.Duration(30*cut+i)*time.Second/30), picture.pts, c.slack)
					}
				}
			})
		})
	}
}

func TestAudio(t *testing.T) {
	onBothStores(t, func(r rig) {
		const tone = "audiotestsrc num-buffers=100 samplesperbuffer=1024 ! audio/x-raw,format=F32LE,rate=48000,channels=1"
		r.run(tone + " ! " + fromT0 + " ! tee name=t ! queue ! filesink location=want.raw t. ! queue ! pravegasink stream=yard/raw sync=false seal=true")
		r.run("pravegasrc stream=yard/raw ! filesink location=got.raw")
		assert.Equal(r, r.file("want.raw"), r.file("got.raw"))

		r.run(h264(60, 0) + " ! queue ! mp4mux name=mux streamable=true fragment-duration=1 ! fragmp4pay ! pravegasink stream=yard/both sync=false seal=true " +
			tone + " ! avenc_aac ! " + fromT0 + " ! queue ! mux.")
		assert.Len(r, r.records("both"), 3, "only the video's key frames are places to start")
		const fromOne = "pravegasrc stream=yard/both start-mode=timestamp start-utc=2001-02-03T04:00:01Z ! decodebin ! "
		assert.Len(r, r.buffers(fromOne+"video/x-raw"), 30)
		sound := r.buffers(fromOne + "audio/x-raw")
		require.Greater(r, len(sound), 45)
		r.near(at(1), sound[0].pts, 100*time.Millisecond)
	})
}

func (r rig) file(name string) []byte {
	content, err := os.ReadFile(filepath.Join(r.folder, name))
	require.NoError(r, err)
	require.NotEmpty(r, content)
	return content
}

func TestLateTimesAndFragmentsOver8MiB(t *testing.T) {
	onBothStores(t, func(r rig) {
		const late = "timestampcvt input-timestamp-mode=start-at-fixed-time start-utc=2262-02-03T04:00:00Z"
		const source = "videotestsrc pattern=black num-buffers=3 ! video/x-raw,format=UYVY,width=7680,height=600,framerate=30/1 ! " + late
		r.record(source+" ! qtmux streamable=true fragment-duration=1 ! fragmp4pay", "stream=yard/gate seal=true")
		frames := r.frames("gate")
		require.Len(r, frames, 2+3) // mp4mux puts the last two pictures in one fragment
		assert.Equal(r, video.MaxPayloadSize, len(frames[0].Payload))
		assert.Equal(r, []any{frames[0].Time, index.Flags(0)}, []any{frames[1].Time, frames[1].Flags})
		decoded := r.buffers("pravegasrc stream=yard/gate ! decodebin")
		assert.Equal(r, times(r.buffers(source)), times(decoded))
		for _, picture := range decoded {
			assert.Equal(r, 7680*600*2, picture.size)
		}
	})
}

func TestImportingAFileKeepsItsTimes(t *testing.T) {
	onBothStores(t, func(r rig) {
		r.run(pictures(300) + " ! " + encoder(2) + " ! mp4mux ! filesink location=clip.mp4")
		r.record("filesrc location=clip.mp4 ! qtdemux ! h264parse ! "+fromT0+" ! "+toMP4, "stream=yard/gate seal=true")
		decoded := times(r.buffers("pravegasrc stream=yard/gate ! decodebin"))
		require.Len(r, decoded, 300)
		r.near(t0, decoded[0], 0)
		r.near(t0.Add(299*time.Second/30), last(decoded), time.Nanosecond)
	})
}

func TestFragmentsCutAnywhere(t *testing.T) {
	r := onFolder(t)
	r.run(h264(90, 2) + " ! mp4mux streamable=true fragment-duration=1 ! tee name=t ! queue ! filesink location=a.mp4 t. ! queue ! fragmp4pay ! pravegasink stream=yard/whole sync=false")
	r.record("filesrc location=a.mp4 blocksize=37 ! fragmp4pay", "stream=yard/cut")
	whole, cut := r.frames("whole"), r.frames("cut")
	require.Len(r, cut, 89) // mp4mux puts the last two pictures in one fragment
	for i, frame := range cut {
		_, want := fmp4.SplitInit(whole[i].Payload)
		init, got := fmp4.SplitInit(frame.Payload)
		require.Equal(r, []any{i%30 == 0, i%30 == 0, want}, []any{frame.Key(), init != nil, got})
	}
	r.fails("fakesrc sizetype=fixed filltype=zero ! fragmp4pay ! fakesink", "must be fragmented MP4")
}

func TestTimestampModes(t *testing.T) {
	r := onFolder(t)
	ntp := (index.NTPEpochOffset + 981172800) * uint64(time.Second)
	source := fmt.Sprintf("videotestsrc num-buffers=2 timestamp-offset=%d ! video/x-raw,width=8,height=8", ntp)
	r.record(source, "stream=yard/ntp timestamp-mode=ntp")
	assert.Equal(r, t0, r.frames("ntp")[0].Time)
	assert.Equal(r, t0, r.buffers(source + " ! timestampcvt")[0].pts)
	assert.EqualValues(r, ntp, r.buffers(source + " ! timestampcvt input-timestamp-mode=tai")[0].pts)
	r.fails(pictures(600)+" ! timestampcvt ! fakesink", "no RTCP sender reports")

	before := index.Now()
	r.run("videotestsrc is-live=true num-buffers=2 ! video/x-raw,width=8,height=8 ! pravegasink stream=yard/clock timestamp-mode=realtime-clock")
	r.record(pictures(2)+" ! timestampcvt input-timestamp-mode=relative", "stream=yard/relative")
	assert.True(r, slices.IsSorted([]index.Time{before, r.frames("clock")[0].Time, r.frames("relative")[0].Time, index.Now()}))
}

func TestTheSinkGuardsTheIndexAndItsOwnership(t *testing.T) {
	onBothStores(t, func(r rig) {
		r.fails("fakesrc ! pravegasink stream=yard/gate allow-create-scope=false", "not found")
		r.record(pictures(30)+" ! "+fromT0, "stream=yard/gate")
		before := r.records("gate")
		r.fails(pictures(30)+" ! "+fromT0+" ! pravegasink stream=yard/gate sync=false", "time runs backwards")
		assert.Equal(r, before, r.records("gate"))
		assert.Len(r, r.frames("gate"), 30)

		writer := r.gateWriter()
		r.fails("fakesrc ! pravegasink stream=yard/gate", "already being written")
		require.NoError(r, writer.Close(r.Context()))

		// A key frame with PTS 0 has no known time, and an empty buffer is no frame.
		assert.Contains(r, r.run(pictures(3)+" ! pravegasink stream=yard/zero"), "recording under the date 1969")
		r.record("fakesrc num-buffers=3", "stream=yard/zero")
		assert.Len(r, r.frames("zero"), 3)
	})
}

func TestTheSinkHoldsNothingBack(t *testing.T) {
	onBothStores(t, func(r rig) {
		command := r.launch("fdsrc ! pravegasink stream=yard/gate sync=false")
		input, err := command.StdinPipe()
		require.NoError(r, err)
		process := reeltest.Start(r, command)
		for count := range int64(3) {
			_, err := input.Write([]byte{1})
			require.NoError(r, err)
			r.awaitTail("gate", (count+1)*(video.HeaderSize+1))
		}
		require.NoError(r, input.Close())
		assert.Zero(r, process.AwaitExit(r))
	})
}

func TestRetentionInTheSink(t *testing.T) {
	onBothStores(t, func(r rig) {
		const limit = 500_000
		r.record(pictures(900)+" ! "+fromT0, fmt.Sprintf("stream=yard/small retention-type=bytes retention-bytes=%d", limit))
		view := r.view("small")
		assert.InDelta(r, limit-40_000, view.Data.Tail-view.Data.Head, 40_000)
		assert.Equal(r, view.Data.Head, view.First.Offset)

		// These frames are decades old when they arrive, so each pass leaves one key frame.
		r.footage("gate", false, [2]int{0, 150})
		r.start("pravegasrc stream=yard/gate ! pravegasink stream=yard/old sync=false retention-type=daysAndBytes retention-days=1.5 " +
			"retention-bytes=1000000000 retention-maintenance-interval-seconds=1")
		r.awaitTail("old", r.tail("gate"))
		reeltest.Eventually(r, "the cut by age", func() bool { return r.view("old").First.Time == at(4) })
	})
}
