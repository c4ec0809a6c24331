//go:build gstreamer

package gstplugin

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/gstplugin/checkpoint"
	"reel/index"
	"reel/internal/reeltest"
	"reel/store"
	"reel/video"
)

func (r rig) patience() context.Context {
	ctx, cancel := context.WithTimeout(r.Context(), reeltest.Patience)
	r.Cleanup(cancel)
	return ctx
}

// sameFrames compares all but some flags, and reports only the first difference.
func (r rig) sameFrames(want, got []video.Frame, ignored index.Flags) {
	r.Helper()
	for i := range min(len(want), len(got)) {
		a, b := want[i], got[i]
		a.Flags, b.Flags = a.Flags&^ignored, b.Flags&^ignored
		require.Equal(r, a, b, "frame %d", i)
	}
	require.Equal(r, len(want), len(got))
}

func (r rig) checkpoint() checkpoint.State {
	table, err := r.store.OpenTable(r.Context(), r.store.Name("state"))
	require.NoError(r, err)
	entry, err := table.Get(r.Context(), checkpoint.Key)
	require.NoError(r, err)
	state, err := checkpoint.Decode(entry.Value)
	require.NoError(r, err)
	return state
}

func (r rig) faultAt(t index.Time) rig {
	return r.with(fmt.Sprint("FAULT_INJECTION_PTS_pravegatc0=", uint64(t)))
}

func TestResumingAfterAFault(t *testing.T) {
	onBothStores(t, func(r rig) {
		r.record(h264(300, 0)+" ! "+toMP4, "stream=yard/gate seal=true")
		const pipeline = "pravegasrc stream=yard/gate ! decodebin ! pravegatc table=yard/state"
		first := parseBuffers(r.faultAt(at(5.510)).fails("-v "+pipeline+watched, "injected fault"))
		require.NotEmpty(r, first)
		assert.Equal(r, at(5.5), last(first).pts)

		// Failing again and again skips nothing.
		for range 2 {
			assert.Empty(r, parseBuffers(r.faultAt(at(5.510)).fails("-v "+pipeline+watched, "injected fault")))
		}
		assert.EqualValues(r, 2, r.checkpoint().ResumeCount)
		assert.Equal(r, times(r.buffers("pravegasrc stream=yard/gate ! decodebin")), times(append(first, r.buffers(pipeline)...)))
		assert.Zero(r, r.checkpoint().ResumeCount)
		r.fails("fakesrc ! pravegatc table=yard/state ! fakesink", "no pravegasrc to resume")
	})
}

func TestSkippingBadDataOnRequest(t *testing.T) {
	r := onFolder(t)
	r.footage("gate", false, [2]int{0, 300})
	r.seal("gate")
	const pipeline = "pravegasrc stream=yard/gate ! pravegatc table=yard/state skip-on-repeated-failure=true"
	for range 3 {
		r.faultAt(at(2.5)).fails(pipeline+" ! fakesink", "injected fault")
	}
	assert.Equal(r, at(6), r.buffers(pipeline)[0].pts, "the third start without progress skips 4 s")
}

// killAtRandom starts a pipeline again and again, and kills it as its output passes random offsets below limit.
func (r rig) killAtRandom(pipeline, output string, limit int64) {
	kills := 12
	if r.store.Scope != "yard" {
		kills = 2 // on Pravega, each successor waits seconds for the dead writer's lease
	}
	random := rand.New(rand.NewPCG(uint64(len(r.Name())), 5))
	goals := []int64{1}
	for range kills - 1 {
		goals = append(goals, random.Int64N(limit))
	}
	slices.Sort(goals)
	for _, goal := range goals {
		process := r.start(pipeline)
		r.awaitTail(output, goal)
		if tail := r.tail(output); tail < limit {
			r.awaitTail(output, tail+1)
		}
		process.Kill()
	}
}

func TestACopyKilledAtRandomHasEachFrameOnce(t *testing.T) {
	const copier = "pravegasrc stream=yard/gate start-mode=no-seek ! identity sleep-time=%d ! pravegatc table=yard/state ! "
	const sink = "pravegasink sync=false stream=yard/"
	for name, c := range map[string]struct {
		source   func(rig)
		pipeline string
		copies   []string
	}{
		"B-frames, several runs and two sinks": {
			func(r rig) { r.footage("gate", true, [2]int{0, 1000}, [2]int{1020, 1500}, [2]int{9000, 10_500}) },
			fmt.Sprintf(copier, 1000) + "tee name=t ! queue ! " + sink + "copy t. ! queue ! " + sink + "second", []string{"copy", "second"},
		},
		"identical untimed frames, then TS": {
			func(r rig) {
				r.record("fakesrc num-buffers=2000 sizetype=fixed sizemax=188 filltype=zero", "stream=yard/gate")
				r.record(h264(900, 2)+" ! mpegtsmux", "stream=yard/gate")
			},
			fmt.Sprintf(copier, 500) + sink + "copy", []string{"copy"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBothStores(t, func(r rig) {
				c.source(r)
				r.seal("gate")
				r.killAtRandom(c.pipeline, "copy", r.tail("gate"))
				r.run(c.pipeline)
				for _, stream := range c.copies {
					r.sameFrames(r.frames("gate"), r.frames(stream), index.Indexed)
					assert.True(r, slices.IsSortedFunc(r.records(stream), func(a, b index.Record) int { return int(a.Time.Sub(b.Time)) }))
				}
			})
		})
	}
}

func TestATranscoderKilledAtRandomLosesNoPicture(t *testing.T) {
	const paced = "identity sleep-time=2000 ! pravegatc table=yard/state ! timestampcvt input-timestamp-mode=tai ! "
	for name, c := range map[string]struct {
		middle  string
		repeats int
	}{
		// With h264parse, caps change twice in a row, which trips a race in GStreamer 1.22's mp4mux.
		"remuxed":  {"qtdemux ! " + paced + "video/x-h264 ! " + toMP4, 0},
		"encoded":  {"decodebin ! " + paced + encoder(0) + " ! " + toMP4, 8 * 12}, // at most 8 for each kill
		"B-frames": {"decodebin ! " + paced + encoder(2) + " ! " + toMP4, 8 * 12},
	} {
		t.Run(name, func(t *testing.T) {
			r := onFolder(t)
			r.record(h264(1200, 2)+" ! "+toMP4, "stream=yard/gate seal=true")
			pipeline := "pravegasrc stream=yard/gate ! " + c.middle + " ! pravegasink stream=yard/copy sync=false"
			r.killAtRandom(pipeline, "copy", r.tail("gate")/2)
			r.run(pipeline)
			shown := map[int64]bool{}
			frames := r.frames("copy")
			for _, frame := range frames {
				shown[(frame.Time - t0).Ticks(30)] = true
			}
			for number := range int64(1198) { // mp4mux puts the last pictures in one fragment
				require.True(r, shown[number], "picture %d is missing", number)
			}
			assert.LessOrEqual(r, len(frames), 1200+c.repeats)
			assert.GreaterOrEqual(r, len(r.buffers("pravegasrc stream=yard/copy end-mode=latest ! decodebin")), 1200)
		})
	}
}

func TestThePythonExampleResumesAfterAKill(t *testing.T) {
	onBothStores(t, func(r rig) {
		start := func() *reeltest.Process {
			return reeltest.Start(r, r.command(python, filepath.Join(reeltest.Root(), "examples", "copy_stream.py"), "yard/gate", "yard/copy"))
		}
		missing := start()
		assert.Equal(r, 1, missing.AwaitExit(r))
		assert.Contains(r, missing.Stderr(), "gate: not found")

		r.footage("gate", true, [2]int{0, 100})
		killed := start()
		r.awaitTail("copy", r.tail("gate"))
		killed.Kill()
		r.footage("gate", true, [2]int{120, 300})
		r.seal("gate")
		require.Zero(r, start().AwaitExit(r))
		r.sameFrames(r.frames("gate"), r.frames("copy"), index.Indexed)
	})
}

// Other implementations store a time alone, and their sinks may be ahead of it.
func TestResumingFromAForeignCheckpoint(t *testing.T) {
	r := onFolder(t)
	r.footage("gate", true, [2]int{0, 300})
	r.seal("gate")
	r.record("pravegasrc stream=yard/gate num-buffers=140", "stream=yard/copy")
	table, err := r.store.OpenTable(r.Context(), r.store.Name("state"))
	require.NoError(r, err)
	value := binary.BigEndian.AppendUint64([]byte("\xa1\x6dresume_at_pts\x1b"), uint64(at(2.2)))
	_, err = table.Put(r.Context(), store.Entry{Key: []byte("\x78\x19pravegatc.PersistentState"), Value: value, Version: store.AnyVersion})
	require.NoError(r, err)
	r.record("pravegasrc stream=yard/gate ! pravegatc table=yard/state", "stream=yard/copy")
	r.sameFrames(r.frames("gate"), r.frames("copy"), index.Indexed)
	assert.Greater(r, time.Duration(r.checkpoint().ResumeAt-uint64(t0)), 8*time.Second)
}
