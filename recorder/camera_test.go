package recorder_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/recorder"
	"reel/recorder/rtsp"
	"reel/recorder/timeline"
	"reel/simulator"
	"reel/store"
)

func TestRealFootage(t *testing.T) {
	const source = "-f lavfi -i testsrc2=s=320x180:r=25:d=2 -f lavfi -i sine=r=48000:d=2 "
	for name, c := range map[string]struct{ encoding, audio string }{
		"H264Slices":     {"-c:v libx264 -g 25 -bf 0 -x264-params slices=4 -c:a aac", "AAC"},
		"H264Pyramid":    {"-c:v libx264 -g 25 -bf 5 -x264-params b-adapt=0 -ac 2 -c:a libopus", "Opus"},
		"H264Interlaced": {"-c:v libx264 -g 25 -flags +ildct+ilme -ac 2 -c:a aac", "AAC"},
		"H265":           {"-c:v libx265 -preset ultrafast -x265-params keyint=25:open-gop=0:log-level=error -c:a aac", "AAC"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			clip := reeltest.Clip(t, source+c.encoding)
			r := newRig(t, simulator.Config{File: clip}, "")
			r.config.Audio = true
			r.start()
			r.awaitFrames(60)
			stored := r.judge(allowance{})
			require.Equal(t, c.audio, r.Status().Audio)

			original, exported := reeltest.Pictures(t, clip), exportAll(t, r.config.Store, r.config.Stream)
			slices.SortFunc(stored, func(a, b storedFrame) int { return int(a.Number) - int(b.Number) })
			for i, hash := range reeltest.Pictures(t, exported) {
				require.Equal(t, original[int(stored[i].Number)%len(original)], hash, "picture %d", i)
			}
			sound := decodeSound(t, exported)
			require.InDelta(t, float64(len(stored))/25, float64(len(sound))/soundRate, 0.6)
			require.Greater(t, slices.Max(sound), int16(1000))
		})
	}
}

const soundRate = 8000

func decodeSound(t *testing.T, path string) []int16 {
	p := reeltest.Run(t, reeltest.FFmpeg(t, "-i", path, "-af", "aresample=8000:async=1:first_pts=0", "-ac", "1", "-f", "s16le", "-"))
	require.Empty(t, p.Stderr())
	samples := make([]int16, len(p.Stdout())/2)
	_, err := binary.Decode([]byte(p.Stdout()), binary.LittleEndian, samples)
	require.NoError(t, err)
	return samples
}

// The camera beeps at each frame whose number is a multiple of 30.
func TestSoundStaysInStep(t *testing.T) {
	for _, query := range []string{"audio=pcma", "audio=pcmu&fault=ts-jump:audio&after=2s", "fault=audio-absent:late&after=2s"} {
		t.Run(query, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, simulator.Config{}, query)
			r.config.Audio = true
			r.start()
			r.awaitFrames(200)
			r.stop()
			first := readBack(t, r.config.Store, r.config.Stream)[0].Number
			var errors []float64
			quiet := 0
			for i, sample := range decodeSound(t, exportAll(t, r.config.Store, r.config.Stream)) {
				if quiet++; sample > 2000 {
					if quiet > soundRate/2 {
						errors = append(errors, math.Abs(math.Remainder(float64(i)/soundRate+float64(first%30)/30, 1)))
					}
					quiet = 0
				}
			}
			require.GreaterOrEqual(t, len(errors), 3)
			require.Less(t, errors[len(errors)-1], 0.085, "seconds between each beep and its frame: %v", errors)
		})
	}
}

func TestSoundIsRecordedOnlyOnRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t, simulator.Config{}, "audio=pcma")
	r.start()
	r.awaitFrames(10)
	r.stop()
	view := withView(t, r.config.Store, r.config.Stream)
	init, err := view.Reader().InitAt(t.Context(), view.First)
	require.NoError(t, err)
	require.Len(t, init.Tracks, 1)
}

func TestTimestampSources(t *testing.T) {
	for name, c := range map[string]struct {
		query  string
		source timeline.Source
		ahead  time.Duration
	}{
		"HostByDefault":       {"fault=camera-clock:wrong-date&by=-2h", timeline.LocalClock, 0},
		"CameraOnRequest":     {"fault=camera-clock:wrong-date&by=-2h", timeline.RTCPSenderReport, -2 * time.Hour},
		"UnlessNeverSet":      {"fault=camera-clock:wrong-date&by=-90000h", timeline.RTCPSenderReport, 0},
		"UnlessItSaysNothing": {"fault=camera-clock:missing", timeline.RTCPSenderReport, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, simulator.Config{}, c.query)
			r.config.TimestampSource = c.source
			r.start()
			r.awaitFrames(70)
			status := r.Status()
			for _, frame := range r.judge(allowance{anyTime: true}) {
				require.WithinDuration(t, frame.Captured.Add(c.ahead), frame.time.UTC(), 1500*time.Millisecond)
			}
			if strings.Contains(c.query, "-2h") {
				require.InDelta(t, -7200, *status.CameraClockOffset, 2)
			}
			require.Equal(t, strings.HasPrefix(name, "Unless"), len(status.Warnings) > 0, status.Warnings)
		})
	}
}

func TestUDP(t *testing.T) {
	t.Parallel()
	r := newRig(t, simulator.Config{}, "audio=pcmu")
	r.config.Camera.UDP, r.config.Audio = true, true
	r.start()
	r.awaitFrames(45)
	r.judge(allowance{})
}

func TestTLS(t *testing.T) {
	t.Parallel()
	certificate, key := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	reeltest.Output(t, exec.Command(reeltest.Tool(t, "openssl"), "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=camera",
		"-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate))
	r := newRig(t, simulator.Config{TLSCertFile: certificate, TLSKeyFile: key}, "target_rate_kilobytes_per_sec=900")
	_, err := recorder.Probe(t.Context(), r.config.Camera, time.Second)
	require.ErrorContains(t, err, "not trusted")
	require.NoError(t, r.config.Camera.SetTLS(certificate, ""))
	r.start()
	r.awaitFrames(45)
	r.judge(allowance{})
}

func TestCameraThatIsDownAtFirstAndGoesAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, simulator.Config{}, "")
	config := simulator.Config{Listen: r.config.Camera.URL.Host, Epoch: time.Now()}
	require.NoError(t, r.camera.Close())
	r.start()
	for range 2 {
		r.awaitState(recorder.CameraError, "connection refused")
		camera, err := simulator.Start(config)
		require.NoError(t, err)
		r.awaitFrames(35)
		require.NoError(t, camera.Close())
	}
	r.stop()
	require.EqualValues(t, 2, r.Status().Connections)
	r.judgePlayback(r.config.Stream, len(readBack(t, r.config.Store, r.config.Stream)))
}

func TestRefusalsAreExplained(t *testing.T) {
	t.Parallel()
	r := newRig(t, simulator.Config{Password: "right"}, "")
	probe := func(url string) error {
		target, err := rtsp.ParseTarget(url)
		require.NoError(t, err)
		_, err = recorder.Probe(t.Context(), target, reeltest.Patience)
		return err
	}
	host := r.config.Camera.URL.Host
	require.ErrorContains(t, probe(r.url), "needs a user name and password")
	require.ErrorContains(t, probe("rtsp://user:right@"+host+"/elsewhere"), "no stream at that path")
	require.NoError(t, probe("rtsp://user:right@"+host+"/cam/realmonitor"))

	r.config.Camera.User, r.config.Camera.Password = "user", "wrong-secret"
	r.start()
	r.awaitState(recorder.CameraError, "wrong user name or password")
	r.stop()
	require.Equal(t, 1, r.ledger().AuthFailures, "cameras lock accounts that keep trying")
	require.NotContains(t, r.log.String()+fmt.Sprintf("%v %+v %#v", r.config.Camera, r.config.Camera, r.config.Camera), "wrong-secret")
}

func TestSecondRecorderLeavesTheFirstAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t, simulator.Config{}, "")
	r.start()
	r.awaitFrames(5)
	second := newRig(t, simulator.Config{}, "").config
	second.Store, second.GiveUp = r.config.Store, true
	require.ErrorIs(t, recorder.New(second).Run(context.Background()), store.ErrOwned)
	r.awaitFrames(5)
	r.judge(allowance{})
}
