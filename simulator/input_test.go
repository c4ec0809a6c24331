package simulator

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestBadQueriesAreRefusedWithTheReason(t *testing.T) {
	simulate(t, Config{}, func(t *testing.T, r rig) {
		for query, reason := range map[string]string{
			"fault=stall,gremlins":                `unknown fault "gremlins"; there are audio-absent, `,
			"fault=x%0D%0AEvil:1":                 `unknown fault "x\r\nEvil"`,
			"fault=stall:soft":                    `no variant "soft"; there are video, silent`,
			"fault=stall&stall.afer=1s":           `no parameter "afer"`,
			"fault=stall&burst.for=1s":            "fault burst is not on",
			"fault=stall&after=2":                 `after must be a duration from 0s to`,
			"fault=stall&every=2s":                "longer than for",
			"fault=packet-loss&percent=NaN":       "percent must be a number from 0 to 100",
			"width=100000":                        "width must be from 16 to 8192",
			"height=181":                          "must be even",
			"fps=0.5":                             "fps must be from 1 to 240",
			"key_frame_interval_max=0":            "key_frame_interval_max must be from 1",
			"target_rate_kilobytes_per_sec=1e100": "target_rate_kilobytes_per_sec must be from 0 to 12500",
			"audio=mp3":                           "audio must be pcma",
		} {
			answer := r.dial("").do("DESCRIBE", cameraURL(query))
			assert.Equal(t, 451, answer.status(), query)
			assert.Contains(t, firstMatch(`(.*)\r`, answer.head), reason)
		}
	})
	simulate(t, Config{File: clipPath(t, "h264")}, func(t *testing.T, r rig) {
		assert.Contains(t, r.dial("").do("DESCRIBE", cameraURL("fault=long-gop")).head, "needs the test card")
	})
}

func TestBadConfigsAreRefusedWithTheReason(t *testing.T) {
	whole, err := os.ReadFile(clipPath(t, "h264"))
	require.NoError(t, err)
	torn := filepath.Join(t.TempDir(), "torn.mp4")
	require.NoError(t, os.WriteFile(torn, whole[:len(whole)/2], 0o600))
	for reason, config := range map[string]Config{
		"listen address":          {Listen: "8554"},
		"already in use":          {Listen: listen(t, Config{}).listener.Addr().String()},
		"width must be":           {Width: -1},
		"both a certificate":      {TLSKeyFile: torn},
		"TLS certificate":         {TLSKeyFile: torn, TLSCertFile: torn},
		"no such file":            {File: torn + ".missing"},
		"regular file":            {File: t.TempDir()},
		"not a whole MP4":         {File: torn},
		"no H.264 or H.265 video": {File: clipPath(t, "sound-only")},
	} {
		_, err := Start(config)
		assert.ErrorContains(t, err, reason)
	}
}

func TestConfigFromVariables(t *testing.T) {
	parse := func() (config Config) {
		parser, err := kong.New(&config)
		require.NoError(t, err)
		_, err = parser.Parse(nil)
		require.NoError(t, err)
		return config
	}
	defaults := Config{}.withDefaults()
	defaults.Epoch = time.Time{}
	assert.Equal(t, defaults, parse(), "the tags and the zero value agree")

	for name, value := range map[string]string{"CAMERA_PORT": "9000", "CAMERA_SHOW_CLOCK": "0", "SHARE_PIPELINE": "0", "CAMERA_FPS": "12.5"} {
		t.Setenv(name, value)
	}
	config := parse()
	address, err := config.address()
	require.NoError(t, err)
	assert.Equal(t, []any{"127.0.0.1:9000", false, false, 12.5}, []any{address, *config.ShowClock, *config.SharePipeline, config.FPS})
}

func TestIdleCamerasAreForgottenAtTheLimit(t *testing.T) {
	server, err := newServer(Config{})
	require.NoError(t, err)
	var last *camera
	for i := range maxCameras {
		last, err = server.connect(url.Values{"camera": {fmt.Sprint(i)}})
		require.NoError(t, err)
	}
	_, err = server.connect(nil)
	assert.ErrorContains(t, err, "limit of 4096 cameras")
	last.clients.Add(-1)
	_, err = server.connect(nil)
	assert.NoError(t, err)
	assert.Len(t, server.cameras, maxCameras)
}

func TestFaultsCombine(t *testing.T) {
	// These keep a plain client from playing at all.
	usable := where(Faults(), func(f string) bool { return !strings.HasPrefix(f, "auth") && f != "endless:reply" })
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 150 {
		config, choices := Config{}, usable
		if i%3 == 0 {
			config.File = clipPath(t, "h265-opus")
			choices = where(usable, func(f string) bool { return firstMatch(`^(long-gop|b-frames|sps-change)`, f) == "" })
		}
		var chosen []string
		for range 6 {
			chosen = append(chosen, choices[random.IntN(len(choices))])
		}
		query := "after=1s&for=100ms&every=1s&bytes=50000&fault=" + strings.Join(chosen, ",")
		simulate(t, config, func(t *testing.T, r rig) {
			r.watch(query, 3*second)
			ledger := r.ledger(query)
			assert.Zero(t, ledger.OpenSessions, query)
			assert.True(t, ledger.FramesSent > 0 || slices.Contains(chosen, "audio-absent:early"), query)
			var numbers []uint32
			for _, f := range ledger.Frames {
				numbers = append(numbers, f.Number)
				assert.False(t, f.Sent.Before(f.Captured), query)
			}
			assert.Len(t, kinds(numbers), len(numbers), query)
		})
	}
}

func TestFrameAtInvertsCaptureTime(t *testing.T) {
	server, err := newServer(Config{})
	require.NoError(t, err)
	rapid.Check(t, func(t *rapid.T) {
		query, err := url.ParseQuery(fmt.Sprintf("fault=clock-drift,variable-fps&fps=%d&ppm=%d&for=%dms&every=10s",
			rapid.IntRange(1, 240).Draw(t, "fps"), rapid.IntRange(-5000, 5000).Draw(t, "ppm"), rapid.IntRange(0, 9999).Draw(t, "for")))
		require.NoError(t, err)
		c, err := server.newCamera(query, time.Now())
		require.NoError(t, err)
		number := rapid.Int64Range(1, 5_000_000).Draw(t, "number")
		require.Equal(t, number, c.timeline.frameAt(c.timeline.captured(number)))
		require.Equal(t, number-1, c.timeline.frameAt(c.timeline.captured(number).Add(-1)))
	})
}

func FuzzQuery(f *testing.F) {
	f.Add("fault=stall:silent,ts-jump,variable-fps&after=1s&ts-jump.by=-2h&width=64&fps=2.5&audio=pcmu")
	server, err := newServer(Config{})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, text string) {
		query, _ := url.ParseQuery(text)
		now := time.Now()
		if c, err := server.newCamera(query, now); err == nil {
			require.True(t, c.timeline.due(c.timeline.nextIndex(now)).After(now))
			require.Contains(t, c.source.parameterSets(now)[0], byte(0x67))
		}
	})
}

func FuzzConversation(f *testing.F) {
	for _, query := range []string{"audio=pcma", "fault=auth-variants:md5-qop"} {
		request := "%s " + cameraURL(query) + " RTSP/1.0\r\nCSeq: 1\r\n%s\r\n\r\n"
		f.Add(fmt.Sprintf(request+request+request, "DESCRIBE", `Authorization: Digest username="user", nc=1`, "SETUP", overTCP, "PLAY", "A: b"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "endless") || strings.Contains(text, "huge") {
			return
		}
		simulate(t, Config{}, func(t *testing.T, r rig) {
			near, far := net.Pipe()
			r.server.goroutines.Go(func() { r.server.serve(far) })
			go func() { _, _ = io.Copy(io.Discard, near) }()
			_, _ = io.WriteString(near, text)
			near.Close()
			r.server.goroutines.Wait()
			for _, c := range r.server.cameras {
				require.Zero(t, c.clients.Load())
				require.Zero(t, c.sessions)
			}
		})
	})
}

func FuzzClip(f *testing.F) {
	for _, flags := range []string{"faststart", "frag_keyframe+empty_moov"} {
		path := filepath.Join(f.TempDir(), "seed.mp4")
		ffmpeg(f, "-f lavfi -i color=size=16x16:duration=0.2 -f lavfi -i anullsrc -t 0.2 -c:v libx264 -movflags "+flags+" "+path)
		seed, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := parseClip(data); err == nil {
			require.True(t, c.frames[0].key)
			require.Positive(t, c.duration)
			require.Contains(t, description{camera: &camera{source: c, sound: c.sound}, parameterSets: c.frames[0].parameterSets}.String(), "m=video")
		}
	})
}
