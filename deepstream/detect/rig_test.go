//go:build gstreamer

package detect_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/deepstream/detecttest"
	"reel/deepstream/event"
	"reel/index"
	"reel/internal/reeltest"
	"reel/store"
)

const (
	epoch = detecttest.Epoch
	h264  = "-c:v libx264 -preset veryfast -g 20 -sc_threshold 0"
	h265  = "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=20:scenecut=0:pools=none"
)

func second(n float64) index.Time { return epoch.Add(time.Duration(n * float64(time.Second))) }

// yard is ten pictures a second of a textured yard, as the model "squares" sees it: a
// blue car stands at carBox throughout, and a red person is at walker(t) during the walks.
type yard struct {
	seconds float64
	// walks is an expression of t, for ffmpeg.
	walks string
	// scale enlarges the picture from 320 by 180.
	scale   int
	encoder string
}

var carBox = event.Box{Left: 200, Top: 20, Right: 260, Bottom: 50}

// walker crosses the picture and turns, every six seconds.
func walker(t float64) event.Box {
	for t >= 12 {
		t -= 12
	}
	left := 20 + 40*min(t, 12-t)
	return event.Box{Left: left, Top: 100, Right: left + 20, Bottom: 150}
}

func (y yard) clip(t *testing.T) string {
	ground := fmt.Sprintf(`color=gray:320x180:r=10:d=0.1,geq=lum=100+50*random(0):cb=128:cr=128,drawbox=200:20:60:30:blue:fill,loop=%d:1[yard];`,
		int(10*y.seconds)-1)
	person := fmt.Sprintf(`color=red:20x50:r=10[person];[yard][person]overlay=x='round(260-40*abs(mod(t,12)-6))':y=100:shortest=1:enable='%s'`, y.walks)
	return reeltest.Clip(t, fmt.Sprintf("-filter_complex %s%s,scale=iw*%d:-1 -r 10 %s", ground, person, max(y.scale, 1), y.encoder))
}

func record(t *testing.T, st reeltest.Store, stream, clip string, start index.Time) store.Name {
	require.NoError(t, detecttest.Import(t.Context(), st, st.Name(stream), clip, start))
	return st.Name(stream)
}

// command is `reel detect`, by default with the model "squares".
func command(t *testing.T, st reeltest.Store, args ...string) *exec.Cmd {
	env := slices.Concat(st.Env, detecttest.Env(t), []string{"REEL_MODEL=" + detecttest.Path(t, "squares")})
	return reeltest.Reel(t, env, append([]string{"detect"}, args...)...)
}

type work struct{ pictures, decoded, analysed int }

// run runs a detector that must end well and warn of nothing.
func run(t *testing.T, st reeltest.Store, args ...string) work {
	process := reeltest.Run(t, command(t, st, args...))
	require.Zero(t, process.ProcessState.ExitCode(), process.Stderr())
	require.NotRegexp(t, "WARN|ERROR", process.Stderr())
	counts := regexp.MustCompile(`pictures=(\d+) decoded=(\d+) analysed=(\d+)`).FindStringSubmatch(process.Stderr())
	number := func(i int) int { n, _ := strconv.Atoi(counts[i]); return n }
	return work{number(1), number(2), number(3)}
}

func only(events []event.Detection, class string, kinds ...event.Kind) []event.Detection {
	return slices.DeleteFunc(slices.Clone(events), func(d event.Detection) bool {
		return d.Class != class || len(kinds) > 0 && !slices.Contains(kinds, d.Kind)
	})
}

func times(events []event.Detection) (seconds []float64) {
	for _, d := range events {
		seconds = append(seconds, d.Time.Sub(epoch).Seconds())
	}
	return seconds
}

func requireBox(t *testing.T, expected event.Box, d event.Detection) {
	t.Helper()
	scale := 320 / float64(d.Frame.Width)
	require.InDeltaSlice(t, []float64{expected.Left, expected.Top, expected.Right, expected.Bottom},
		[]float64{d.Box.Left * scale, d.Box.Top * scale, d.Box.Right * scale, d.Box.Bottom * scale}, 2.5, "%+v", d)
}
