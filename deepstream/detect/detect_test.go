//go:build gstreamer

package detect_test

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/deepstream/detecttest"
	"reel/deepstream/event"
	"reel/gstplugin/gsttest"
	"reel/internal/reeltest"
	"reel/store"
	"reel/video"
)

func TestAParkedCarIsOneEventAndAWalkerHasABoxOnEachFrame(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	encoders := map[string]string{"h264": h264, "h265": h265, "deep": h264 + " -pix_fmt yuv422p10le"}
	args := []string{"--end", "now"}
	for stream, encoder := range encoders {
		args = append(args, record(t, st, stream, yard{seconds: 30, walks: "between(t,12.95,17.95)", encoder: encoder}.clip(t), epoch).String())
	}
	run(t, st, args...)

	for stream := range encoders {
		events := detecttest.Events(t, st, st.Name(stream))
		cars := only(events, "car")
		require.Len(t, cars, 1, stream)
		requireBox(t, carBox, cars[0])
		assert.Equal(t, event.Detection{
			Time: epoch, Sensor: "yard/" + stream, Object: "1", Class: "car", Confidence: 0.953, Kind: event.Parked,
			Box: cars[0].Box, Frame: event.Size{Width: 320, Height: 180}, Model: "squares",
		}, cars[0])

		assert.Equal(t, []float64{13, 18}, times(only(events, "person", event.Entry, event.Exit)), stream)
		steps := only(events, "person", event.Entry, event.Moving)
		require.Len(t, steps, 25, stream)
		for _, step := range steps {
			// The walker moves four pixels a frame, so this fails if a time is one frame out.
			requireBox(t, walker(step.Time.Sub(epoch).Seconds()), step)
			assert.Equal(t, "2", step.Object)
		}
	}
}

func TestAStillSceneIsNeitherDecodedNorAnalysedYetABriefVisitIsSeen(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	// The visit lies wholly between two key frames.
	clip := yard{seconds: 120, walks: "between(t,60.55,61.35)", encoder: h264}.clip(t)
	gate, all := record(t, st, "gate", clip, epoch), record(t, st, "all", clip, epoch)

	frugal, thorough := run(t, st, gate.String(), "--end=now"), run(t, st, all.String(), "--end=now", "--every-picture")
	assert.Equal(t, work{pictures: 1200, decoded: 1200, analysed: 600}, thorough)
	assert.Less(t, frugal.decoded, 240)
	assert.Less(t, frugal.analysed, 20)

	events := detecttest.Events(t, st, gate)
	assert.Equal(t, []float64{60.6, 60.8, 61, 61.2, 61.4}, times(only(events, "person")))
	assert.Equal(t, times(detecttest.Events(t, st, all)), times(events))
}

func TestDetectionGoesOnAcrossGapsAndChangesOfFormat(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	for i, part := range []yard{{encoder: h264}, {encoder: h264, scale: 2}, {encoder: h265}} {
		part.seconds, part.walks = 4, "1"
		record(t, st, "gate", part.clip(t), second(60*float64(i)))
	}
	run(t, st, "yard/gate", "--end=now")

	events := detecttest.Events(t, st, st.Name("gate"))
	assert.Len(t, only(events, "car"), 1)
	steps := only(events, "person", event.Entry, event.Moving)
	require.Len(t, steps, 60)
	widths := map[int]int{}
	for _, step := range steps {
		requireBox(t, walker(step.Time.Sub(epoch).Seconds()), step)
		widths[step.Frame.Width]++
	}
	assert.Equal(t, map[int]int{320: 40, 640: 20}, widths)
}

func TestDamageCostsOnlyItsGroupOfPictures(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	source := record(t, st, "source", yard{seconds: 8, walks: "1", encoder: h264 + " -bf 0"}.clip(t), epoch)
	copyFrames(t, st, source, st.Name("gate"), func(frame *video.Frame) {
		switch frame.Time {
		case second(2.5):
			frame.Payload = frame.Payload[:len(frame.Payload)/2]
		case second(4):
			clear(frame.Payload[len(frame.Payload)-2000:])
		}
	})
	process := reeltest.Run(t, command(t, st, "yard/gate", "--end=now"))
	require.Zero(t, process.ProcessState.ExitCode(), process.Stderr())
	assert.Contains(t, process.Stderr(), "skipping to the next key frame")
	seen := times(only(detecttest.Events(t, st, st.Name("gate")), "person", event.Entry, event.Moving))
	assert.Subset(t, seen, []float64{0, 2.4, 6, 7.8})
	assert.NotContains(t, seen, 3.0)
}

func TestNoTimeIsAnalysedTwice(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	gate := record(t, st, "gate", yard{seconds: 12, walks: "1", encoder: h264}.clip(t), epoch)
	between := func(begin, end float64) int {
		return run(t, st, "yard/gate", "--class=Person", "--begin", second(begin).String(), "--end", second(end).String()).analysed
	}
	assert.Equal(t, 15, between(7, 10))
	assert.Equal(t, 10, between(3, 5))
	assert.Zero(t, between(3, 5))
	assert.Equal(t, 35, between(0, 12))

	events := detecttest.Events(t, st, gate)
	assert.Empty(t, only(events, "car"))
	seen := slices.Sorted(slices.Values(times(only(events, "person", event.Entry, event.Moving))))
	assert.Len(t, seen, 60)
	assert.Len(t, slices.Compact(seen), 60)

	reeltest.Output(t, reeltest.Reel(t, st.Env, "rm", "yard/gate-events"))
	assert.Equal(t, 10, between(3, 5), "deleting the events starts afresh")
}

func TestTheSamplesVariablesAndAModelByName(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	record(t, st, "gate", yard{seconds: 6, walks: "1", encoder: h264}.clip(t), epoch)
	require.NoError(t, video.Seal(t.Context(), st, st.Name("gate")))
	hub := httptest.NewServer(http.StripPrefix("/acme/squares/resolve/main", http.FileServer(http.Dir(detecttest.Path(t, "squares")))))
	defer hub.Close()

	detector := command(t, st)
	detector.Env = append(detector.Env, "HF_ENDPOINT="+hub.URL, "REEL_MODEL=acme/squares", "INPUT_STREAM=yard/gate",
		"OUTPUT_METADATA_STREAM=yard/other-events", "RECOVERY_TABLE=yard/table", "START_MODE=timestamp", "START_UTC="+second(3).String())
	process := reeltest.Run(t, detector)
	require.Zero(t, process.ProcessState.ExitCode(), process.Stderr())

	assert.Empty(t, detecttest.Events(t, st, st.Name("gate")))
	events := detecttest.Events(t, st, st.Name("other"))
	require.NotEmpty(t, events)
	assert.Equal(t, 3.0, slices.Min(times(events)))
	assert.Equal(t, "acme/squares", events[0].Model)
}

func TestOneCamerasFailureDoesNotStopAnother(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	clip := yard{seconds: 4, walks: "1", encoder: h264}.clip(t)
	record(t, st, "gate", clip, epoch)
	dock := record(t, st, "dock", clip, epoch)
	first := reeltest.Start(t, command(t, st, "yard/gate"))
	first.Await(t, "detecting")

	second := reeltest.Run(t, command(t, st, "yard/gate", "yard/dock", "--end=now"))
	assert.Equal(t, 1, second.ProcessState.ExitCode())
	assert.Contains(t, second.Stderr(), "reel: yard/gate: another detector has this camera")
	assert.Len(t, only(detecttest.Events(t, st, dock), "person"), 20)
	first.Stop(t)
}

func TestBadInputSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	require.NoError(t, st.CreateScope(t.Context(), "yard"))
	for _, stream := range []string{"gate", "clash", "clash-events"} {
		require.NoError(t, video.Create(t.Context(), st, st.Name(stream)))
	}
	require.NoError(t, st.CreateStream(t.Context(), st.Name("notes"), store.StreamConfig{}))
	opaque, err := video.OpenWriter(t.Context(), st, st.Name("opaque"), video.WriterOptions{})
	require.NoError(t, err)
	require.NoError(t, opaque.Write(t.Context(), video.Buffer{Time: epoch, Key: true, Payload: []byte("not MP4")}))
	require.NoError(t, opaque.Close(t.Context()))

	for args, expected := range map[string]string{
		"":                                     "give the recordings as scope/stream",
		"yard/typo":                            "stream yard/typo: not found",
		"yard/notes":                           "yard/notes is not a recording",
		"yard/opaque":                          "its frames are neither fragmented MP4 nor MPEG-TS",
		"yard/clash":                           "yard/clash-events is a recording",
		"yard/gate --runtime /no/such/file.so": "install conda-forge's onnxruntime-cpp",
		"yard/gate --model /no/such/folder":    "neither a folder nor a Hugging Face name",
		"yard/gate --class horse":              `the model has no class "horse": it has car, person`,
		"yard/gate --fps 0":                    "--fps is 0",
		"yard/gate --threshold 60":             "between 0 and 1",
		"yard/gate --begin -1h --end -2h":      "--end must be after --begin",
		"yard/gate yard/clash --output a/b":    "--output is for one camera",
	} {
		process := reeltest.Run(t, command(t, st, strings.Fields(args)...))
		assert.Equal(t, 1, process.ProcessState.ExitCode(), args)
		assert.Contains(t, process.Stderr(), expected, args)
	}

	record(t, st, "dock", yard{seconds: 1, walks: "1", encoder: h264}.clip(t), epoch)
	noPlugins := command(t, st, "yard/dock")
	noPlugins.Env = append(noPlugins.Env, "GST_PLUGIN_SYSTEM_PATH="+t.TempDir(), "GST_REGISTRY="+filepath.Join(t.TempDir(), "registry"))
	assert.Contains(t, reeltest.Run(t, noPlugins).Stderr(), "install gstreamer1.0-libav")

	alone := command(t, st, "yard/gate")
	copied := filepath.Join(t.TempDir(), "reel")
	reeltest.Output(t, exec.Command("cp", alone.Path, copied))
	alone.Path, alone.Env = copied, append(alone.Env, "PATH=")
	assert.Contains(t, reeltest.Run(t, alone).Stderr(), "reel-detect is neither beside reel nor on the PATH")
}

func TestWhatGStreamerMuxedGivesEachPictureItsTime(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	streams := map[string]struct{ encoder, parser, muxer string }{
		"fragments": {h264 + " -bf 0", "h264parse", "mp4mux streamable=true fragment-duration=700 ! fragmp4pay"},
		"ts":        {h264 + " -bf 0", "h264parse", "mpegtsmux"},
		"ts-h265":   {h265 + ":bframes=0", "h265parse", "mpegtsmux"},
		"ts-b":      {h264, "h264parse", "mpegtsmux"},
	}
	args := []string{"--end=now", "--fps=10"}
	for stream, s := range streams {
		launch, err := gsttest.Command(st.Env, "gst-launch-1.0", strings.Fields("filesrc location="+yard{seconds: 4, walks: "1", encoder: s.encoder}.clip(t)+
			" ! qtdemux ! "+s.parser+" ! timestampcvt input-timestamp-mode=start-at-fixed-time start-utc="+epoch.String()+
			" ! "+s.muxer+" ! pravegasink sync=false stream=yard/"+stream)...)
		require.NoError(t, err)
		reeltest.Output(t, launch)
		args = append(args, "yard/"+stream)
	}
	run(t, st, args...)

	for stream := range streams {
		t.Run(stream, func(t *testing.T) {
			steps := only(detecttest.Events(t, st, st.Name(stream)), "person")
			require.Len(t, steps, 40)
			for _, step := range steps {
				requireBox(t, walker(step.Time.Sub(epoch).Seconds()), step)
			}
		})
	}
}
