package simulator

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"image"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/video/synth"
)

// These tests play the camera with ffmpeg and GStreamer, over real sockets.

const (
	quickStart = "-probesize 32 -analyzeduration 1 -fpsprobesize 0 "
	greyFrames = " -an -fps_mode passthrough -frames:v 20 -vf scale=320:180 -pix_fmt gray -f rawvideo -"
)

// requireCountingCard checks that 320x180 grey pictures show successive numbers, and returns the first.
func requireCountingCard(t *testing.T, pictures []byte, atLeast int) uint32 {
	t.Helper()
	var numbers []uint32
	for pixels := range slices.Chunk(pictures, 320*180) {
		number, ok := synth.ReadFrameNumber(&image.Gray{Pix: pixels, Stride: 320, Rect: image.Rect(0, 0, 320, 180)})
		require.True(t, ok, "picture %d", len(numbers))
		numbers = append(numbers, number)
	}
	require.GreaterOrEqual(t, len(numbers), atLeast)
	for i, number := range numbers {
		require.Equal(t, numbers[0]+uint32(i), number, "%v", numbers)
	}
	return numbers[0]
}

// playWithFFmpeg tolerates messages: ffmpeg complains of the frames before a camera's first key frame.
func playWithFFmpeg(t *testing.T, args string) []byte {
	t.Helper()
	stdout, _, err := runTool("ffmpeg", strings.Fields("-nostdin -v error -threads 1 "+args)...)
	require.NoError(t, err)
	return stdout
}

func withLogin(cameraURL, login string) string {
	return strings.Replace(cameraURL, "://", "://"+login+"@", 1)
}

func TestFFmpegPlaysTheCard(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ transport, query string }{
		{"tcp", "width=640&height=360"},
		{"udp", "audio=pcmu&target_rate_kilobytes_per_sec=200"},
		{"tcp", "fault=b-frames,auth-variants:md5-qop,ts-wrap,odd-packing:joined&after=200ms"},
		{"tcp", "fault=auth-variants,sps-change:profile:pps,sdp-params:absent,odd-packing:aggregated&after=0s&every=200ms"},
	} {
		t.Run(c.transport+" "+c.query, func(t *testing.T) {
			t.Parallel()
			server := listen(t, Config{Password: "secret", FPS: 60, KeyFrameIntervalMax: 8})
			camera, before := server.URL()+"?"+c.query, time.Now()
			pictures := playWithFFmpeg(t, quickStart+"-rtsp_transport "+c.transport+" -i "+withLogin(camera, "user:secret")+greyFrames)
			captured, err := server.CaptureTime(camera, requireCountingCard(t, pictures, 20))
			require.NoError(t, err)
			assert.WithinRange(t, captured, before.Add(-time.Second/30), time.Now())
			assert.Eventually(t, func() bool {
				ledger, err := server.Ledger(camera)
				return err == nil && ledger.Sessions == 1 && ledger.OpenSessions == 0
			}, time.Minute, 5*time.Millisecond)
		})
	}
}

func TestGStreamerPlaysTheCard(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"tcp", "udp"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			server, output := listen(t, Config{Password: "a:b@c", SharePipeline: new(false)}), filepath.Join(t.TempDir(), "grey")
			_, _, err := runTool("gst-launch-1.0", strings.Fields(fmt.Sprintf(
				"rtspsrc location=%s?fps=60 user-id=user user-pw=a:b@c protocols=%s latency=50 ! rtph264depay ! h264parse ! avdec_h264"+
					" ! videoconvert ! video/x-raw,format=GRAY8 ! identity eos-after=21 ! filesink location=%s", server.URL(), protocol, output))...)
			require.NoError(t, err)
			pictures, err := os.ReadFile(output)
			require.NoError(t, err)
			assert.Zero(t, requireCountingCard(t, pictures, 20), "an unshared camera starts at frame 0")
		})
	}
}

func TestTLSNeedsNoPassword(t *testing.T) {
	t.Parallel()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "both.pem")
	both := slices.Concat(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	require.NoError(t, os.WriteFile(file, both, 0o600))

	server := listen(t, Config{TLSCertFile: file, TLSKeyFile: file, FPS: 60, SharePipeline: new(false)})
	require.True(t, strings.HasPrefix(server.URL(), "rtsps://"))
	requireCountingCard(t, ffmpeg(t, quickStart+"-i "+server.URL()+greyFrames), 20)
}

func TestFFmpegShowsWhyItIsRefused(t *testing.T) {
	t.Parallel()
	_, _, err := runTool("ffmpeg", "-nostdin", "-i", listen(t, Config{}).URL()+"?fault=gremlins")
	assert.ErrorContains(t, err, `unknown fault "gremlins"`)
}

// pictureHashes lists the last column of ffmpeg's framemd5 format.
func pictureHashes(report []byte) (hashes []string) {
	for line := range strings.Lines(string(report)) {
		if fields := strings.Fields(line); !strings.HasPrefix(line, "#") {
			hashes = append(hashes, fields[len(fields)-1])
		}
	}
	return hashes
}

func TestFFmpegDecodesALoopedClipToItsPictures(t *testing.T) {
	t.Parallel()
	for name, audioCodec := range map[string]string{"h264": "", "fragmented": "aac", "h265-opus": "opus"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const hashVideo = " -an -fps_mode passthrough -frames:v 30 -f framemd5 -"
			path := clipPath(t, name)
			want := pictureHashes(ffmpeg(t, "-i "+path+hashVideo))
			require.Len(t, want, clipLength)

			camera, outputs := listen(t, Config{File: path, SharePipeline: new(false)}).URL(), hashVideo
			sound := filepath.Join(t.TempDir(), "sound.pcm")
			if audioCodec != "" {
				outputs += " -vn -t 1 -ar 8000 -ac 1 -f s8 " + sound
			}
			got := pictureHashes(ffmpeg(t, "-analyzeduration 500000 -fpsprobesize 0 -threads 1 -rtsp_transport tcp -i "+camera+outputs))
			assert.Equal(t, slices.Concat(want, want[:5]), got)
			if audioCodec != "" {
				samples, err := os.ReadFile(sound)
				require.NoError(t, err)
				onset := slices.IndexFunc(samples, func(b byte) bool { return int8(b) > 60 })
				assert.InDelta(t, 0.5, float64(onset)/8000, 0.04, "the tone starts half way through")
			}
		})
	}
}
