package reeltest

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/video/synth"
)

// What a Screen shows that is not a numbered frame.
const (
	Blue       = -1
	Unreadable = -2
)

// Players are the desktop programs that Play can run.
var Players = []string{"ffmpeg", "VLC", "GStreamer"}

const screenWidth, screenHeight = 320, 180

// Screen is a player that saves what it shows: in one file of raw pictures, or in a PNG file each.
type Screen struct {
	*Process
	folder string
	shown  []int
}

// Play opens a URL or a file in one of the Players, with no option that concerns the source.
func Play(t testing.TB, player, url string) *Screen {
	folder, err := os.MkdirTemp("", "reel-screen-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(folder)) })
	var command *exec.Cmd
	switch player {
	case "ffmpeg":
		command = FFmpeg(t, append([]string{"-i", url}, strings.Fields("-fps_mode passthrough -enc_time_base -1 -s 320x180 -flush_packets 1 -f rawvideo shown")...)...)
	case "GStreamer":
		command = exec.Command(Tool(t, "gst-launch-1.0"), "playbin3", "uri="+url, "audio-sink=fakesink",
			"video-sink=videoconvertscale ! video/x-raw,format=I420,width=320,height=180 ! filesink append=true buffer-mode=unbuffered location=shown")
	case "VLC":
		command = exec.Command(Tool(t, "vlc"), append(strings.Fields("--intf dummy --ignore-config --play-and-exit --no-osd --no-spu --no-metadata-network-access "+
			"--aout dummy --avcodec-hw none --no-drop-late-frames --no-skip-frames --vout dummy --video-filter scene --scene-ratio 3 --scene-path ."), url)...)
		if os.Geteuid() == 0 { // it refuses to run as root
			require.NoError(t, os.Chmod(folder, 0o777))
			command = exec.Command(Tool(t, "setpriv"), append(strings.Fields("--reuid=65534 --regid=65534 --clear-groups --pdeathsig=KILL"), command.Args...)...)
		}
		command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + folder}
	}
	command.Dir = folder
	return &Screen{Process: Start(t, command), folder: folder}
}

// Shown lists the frame numbers so far, with repeats in a row left out.
func (s *Screen) Shown() []int {
	s.readRaw()
	s.readScenes()
	return slices.Compact(slices.Clone(s.shown))
}

func (s *Screen) readRaw() {
	const area = screenWidth * screenHeight
	file, err := os.Open(filepath.Join(s.folder, "shown"))
	if err != nil {
		return
	}
	defer file.Close()
	for planes := make([]byte, area*3/2); ; {
		if _, err := file.ReadAt(planes, int64(len(s.shown)*len(planes))); err != nil {
			return
		}
		s.shown = append(s.shown, Identify(&image.YCbCr{
			Y: planes, Cb: planes[area:], Cr: planes[area*5/4:], YStride: screenWidth, CStride: screenWidth / 2,
			SubsampleRatio: image.YCbCrSubsampleRatio420, Rect: image.Rect(0, 0, screenWidth, screenHeight),
		}))
	}
}

// readScenes takes the files away, as VLC numbers them anew after a discontinuity.
func (s *Screen) readScenes() {
	paths, _ := filepath.Glob(filepath.Join(s.folder, "scene*.png")) // the pattern is valid
	written := map[string]time.Time{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			written[path] = info.ModTime()
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return written[a].Compare(written[b]) })
	for _, path := range paths {
		content, _ := os.ReadFile(path) // a failure shows in decoding
		if picture, err := png.Decode(bytes.NewReader(content)); os.Remove(path) == nil && err == nil {
			s.shown = append(s.shown, Identify(picture))
		}
	}
}

// Identify returns a picture's frame number, Blue or Unreadable.
func Identify(picture image.Image) int {
	if number, ok := synth.ReadFrameNumber(picture); ok {
		return int(number)
	}
	if red, _, blue, _ := picture.At(0, 0).RGBA(); blue>>8 > 150 && red>>8 < 60 {
		return Blue
	}
	return Unreadable
}

// AwaitFrame waits until a frame at or after that number has been shown, and returns all so far.
func (s *Screen) AwaitFrame(t testing.TB, number int) (shown []int) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("%s showed %v", s.Args[0], shown)
		}
	}()
	Eventually(t, fmt.Sprint("frame ", number), func() bool {
		exited := false
		select {
		case <-s.exited:
			exited = true
		default:
		}
		shown = s.Shown()
		reached := len(shown) > 0 && slices.Max(shown) >= number
		require.True(t, reached || !exited, "the player stopped before frame %d", number)
		return reached
	})
	return shown
}

// Numbers decodes a whole file or URL with ffmpeg, which must find no fault.
func Numbers(t testing.TB, url string) []int {
	t.Helper()
	screen := Play(t, "ffmpeg", url)
	require.Zero(t, screen.AwaitExit(t), screen.Stderr())
	require.Empty(t, screen.Stderr())
	return screen.Shown()
}

// Counting lists first to end-1 for each pair.
func Counting(runs ...[2]int) (numbers []int) {
	for _, run := range runs {
		for n := run[0]; n < run[1]; n++ {
			numbers = append(numbers, n)
		}
	}
	return numbers
}
