package playback_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/internal/reeltest/browser"
	"reel/internal/reeltest/hlspage"
)

// A viewer starts playing a URL. Its result waits until a frame has been shown, and returns all that were.
type viewer func(t *testing.T, url string) (await func(frame int) []int)

func desktop(player string) viewer {
	return func(t *testing.T, url string) func(int) []int {
		screen := reeltest.Play(t, player, url)
		return func(frame int) []int {
			shown := screen.AwaitFrame(t, frame)
			if player == "VLC" { // when it is late it drops frames before decoding, and smears the next ones
				shown = slices.DeleteFunc(slices.Clone(shown), func(n int) bool { return n == reeltest.Unreadable })
			}
			return shown
		}
	}
}

func inBrowser(native bool) viewer {
	return func(t *testing.T, url string) func(int) []int {
		page := hlspage.Play(t, url, native)
		return func(frame int) (shown []int) {
			reeltest.Eventually(t, fmt.Sprint("frame ", frame), func() bool {
				require.Empty(t, page.Errors())
				shown = page.Shown()
				return len(shown) > 0 && slices.Max(shown) >= frame
			})
			return shown
		}
	}
}

func viewers() map[string]viewer {
	all := map[string]viewer{"hls.js": inBrowser(false), "native": inBrowser(true)}
	for _, player := range reeltest.Players {
		all[player] = desktop(player)
	}
	return all
}

// requireInOrder allows for the pictures that a busy machine's player drops.
func requireInOrder(t *testing.T, shown []int) {
	require.NotContains(t, shown, reeltest.Unreadable)
	numbered := slices.DeleteFunc(slices.Clone(shown), func(n int) bool { return n == reeltest.Blue })
	require.True(t, slices.IsSorted(numbered), "%v", shown)
}

func TestPlayersPlayHistoryAcrossGaps(t *testing.T) {
	t.Parallel()
	r, withSound := serve(t, reeltest.Folder(t)), card
	withSound.Audio = sounds["aac"]
	runs := [][2]int{{0, 180}, {210, 270}, {9000, 9180}}
	r.record("silent", card, runs...)
	r.record("sound", withSound, runs...)
	for name, watch := range viewers() {
		for _, stream := range []string{"silent", "sound"} {
			t.Run(name+"/"+stream, func(t *testing.T) {
				t.Parallel()
				shown := watch(t, r.url(stream+"/m3u8?"+between(120, 9180)))(9030)
				requireInOrder(t, shown)
				blue := slices.Index(shown, reeltest.Blue)
				require.Positive(t, blue, "%v", shown)
				require.True(t, shown[0] >= 120 && shown[0] < 180 && shown[blue-1] >= 210 && shown[blue-1] < 270 && shown[blue+1] >= 9000, "%v", shown)
			})
		}
	}
}

// A 90 kHz time has one of nine fractions of a microsecond, and a browser rounds a large one wrongly.
func TestHLSJSBuffersTheFirstGOPWhateverItsTime(t *testing.T) {
	t.Parallel()
	r := serve(t, reeltest.Folder(t))
	for ticks := int64(4); ticks < 9; ticks++ {
		t.Run(fmt.Sprint(ticks), func(t *testing.T) {
			footage, stream := reeltest.Footage{Epoch: card.Epoch + index.FromTicks(ticks, 90000)}, fmt.Sprint("at", ticks)
			r.in(t).record(stream, footage, [2]int{0, 180})
			page := hlspage.Play(t, r.url(stream+"/m3u8?"+between(0, 200)), false)
			page.Await(`video.buffered.length > 0`)
			require.Less(t, browser.Eval[float64](page.Page, `video.buffered.start(0)`), 0.01)
		})
	}
}

func TestPlayersPlayLiveAcrossAnOutage(t *testing.T) {
	t.Parallel()
	r := serve(t, reeltest.Folder(t))
	for name, watch := range viewers() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			footage := reeltest.Footage{Epoch: index.Now().Add(-20 * time.Second)}
			camera := footage.Feed(t, r.st, r.st.Name(name), [2]int{0, 9000})
			await := watch(t, r.url(name+"/live.m3u8"))
			await(0)
			shown := await(camera.Outage(6*time.Second) + 30)
			requireInOrder(t, shown)
			require.NotContains(t, shown, reeltest.Blue)
			require.Greater(t, shown[0], 200, "it starts near the live edge")
		})
	}
}

func TestHLSJSUsesPartsAtAnyFrameRate(t *testing.T) {
	t.Parallel()
	r := serve(t, reeltest.Folder(t))
	for _, fps := range []int{30, 1} {
		t.Run(fmt.Sprint(fps, " fps"), func(t *testing.T) {
			t.Parallel()
			stream, footage := fmt.Sprint("at", fps), reeltest.Footage{Epoch: index.Now().Add(-20 * time.Second), FPS: fps, GOP: 4 * fps}
			footage.Feed(t, r.st, r.st.Name(stream), [2]int{0, 300 * fps})
			page := hlspage.Play(t, r.url(stream+"/live.m3u8"), false)
			page.Await(`performance.getEntriesByType("resource").some(({name}) => name.includes("/part/"))`)
			now := footage.Number(index.Now().Add(4 * time.Second))
			reeltest.Eventually(t, "the present", func() bool { return slices.Max(append(page.Shown(), 0)) >= now })
			requireInOrder(t, page.Shown())
			require.Empty(t, page.Errors())
		})
	}
}
