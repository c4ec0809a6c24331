package player_test

import (
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/deepstream/event"
	"reel/index"
	"reel/internal/reeltest"
	"reel/internal/reeltest/browser"
)

// walker is a person whose box says which frame it belongs to: it moves on by 6 of 1920 pixels with each, and starts again at 300.
func walker(footage reeltest.Footage, number int) event.Detection {
	d := reeltest.Seen(footage.Time(number), fmt.Sprint("w", number/300), "person", event.Moving)
	left := float64(number % 300 * 6)
	d.Frame, d.Box = event.Size{Width: 1920, Height: 1080}, event.Box{Left: left, Top: 500, Right: left + 120, Bottom: 900}
	return d
}

// walkerFrame is a script for the frame that the walker's box belongs to, going by where it lies on the letterboxed picture.
const walkerFrame = `(() => {
	const video = document.querySelector(".tile video"), box = document.querySelector('.tile .box[data-class="person"]');
	if (!box) return -1;
	const area = video.getBoundingClientRect(), width = Math.min(area.width, area.height * video.videoWidth / video.videoHeight);
	return Math.round((box.getBoundingClientRect().left - area.left - (area.width - width) / 2) / width * 320);
})()`

func (v *viewer) awaitWalker(number int) {
	v.t.Helper()
	v.awaitExactly(picture, number)
	v.Await(walkerFrame+" === %s", number%300)
}

func (v *viewer) shootInEachLook(name string) {
	if screenshots == "" {
		return
	}
	for _, look := range []func(){func() { v.Theme("light") }, func() { v.Theme("dark") }, v.Phone} {
		look()
		time.Sleep(time.Second)
		name += "+"
		v.shoot(name)
	}
	v.Resize(1280, 800)
}

func TestBoxesLieOnTheirFramesAndSearchLeadsToThem(t *testing.T) {
	v, footage := newViewer(t), past()
	v.record("gate", footage, [2]int{0, 1800})
	car := reeltest.Seen(footage.Time(30), "7", "car", event.Parked)
	car.Box = event.Box{Left: 230, Top: 20, Right: 310, Bottom: 70}
	gone := car
	gone.Time, gone.Kind = footage.Time(1200), event.Exit
	events := []event.Detection{car, gone}
	for number := 901; number <= 1021; number += 6 {
		events = append(events, walker(footage, number))
	}
	reeltest.WriteEvents(t, v.store, v.store.Name("gate-events"), events...)
	// DeepStream's minimal schema, on a shared topic, does not say how large the frame is.
	reeltest.WriteMessages(t, v.store, v.store.Name("site"),
		fmt.Sprintf(`{"@timestamp": %q, "sensorId": "gate", "objects": ["-1|160|90|240|170|<b>Dog</b>"]}`, footage.Time(1500)))

	v.watch("gate", at(footage.Time(907)+1e6)+"&paused")
	v.awaitWalker(907)
	v.Press("Next frame")
	v.awaitWalker(908)
	v.AwaitElement(`.box[data-class="car"]`)
	mark := v.Box(`.marks [data-class="car"]`)
	left, _ := mark.At(0)
	expected, _ := v.pointAt(footage.Time(30).UTC())
	assert.InDelta(t, expected, left, 15, "a mark is a second wide")
	v.shootInEachLook("boxes")
	v.Press("Boxes")
	v.Await(`!document.querySelector(".box")`)
	v.Keys("b")
	v.awaitWalker(908)

	v.watch("gate", at(footage.Time(1500))+"&paused")
	v.AwaitText(".box", "<b>dog</b>")
	assert.Equal(t, 1, v.Count(".box"), "the car has left")
	left, _ = v.Box(".box").At(0)
	expected, _ = v.Box(picture).At(0.5)
	assert.InDelta(t, expected, left, 1)
	reeltest.WriteEvents(t, v.store, v.store.Name("gate-events"), walker(footage, 1500))
	v.awaitWalker(1500)

	v.Press("Search what was seen")
	v.Await(`document.querySelectorAll(".sighting .box").length >= 3`)
	v.AwaitText(`.classes [data-class="person"]`, "2")
	v.AwaitElement(`.chart .bar[data-objects="2"]`)
	v.shootInEachLook("search")
	v.Click(`.filters [type="search"]`)
	v.Keys("person\r")
	v.Await(`document.querySelectorAll(".sighting").length === 2`)
	v.Press("Region")
	v.Drag(".region canvas", 0.2, 0.9)
	v.shoot("region")
	v.Press("Use this region")
	v.Await(`document.querySelectorAll(".sighting").length === 1`)
	v.Click(".chart .bar")
	v.Await(`location.search.includes("begin=") && document.querySelector(".sighting a")`)
	link, err := url.Parse(browser.Eval[string](v.Page, `document.querySelector(".sighting a").href`))
	require.NoError(t, err)
	v.Click(".sighting")
	v.AwaitFrame(picture, func(number uint32) bool { return number >= 949 })
	v.Go(link.String() + "&paused")
	v.awaitWalker(949) // the first whose box reaches the region
}

func TestLiveVideoWaitsForItsBoxes(t *testing.T) {
	v, footage := newViewer(t), reeltest.Footage{Epoch: index.Now(), FPS: 10, GOP: 10}
	name := v.store.Name("gate-events")
	footage.Feed(t, v.store, v.store.Name("gate"), [2]int{0, 3000})
	reeltest.WriteEvents(t, v.store, name)
	v.watch("gate", "")

	// A detector that takes a second over each frame: its boxes are right only if the video is as late.
	next := footage.Number(index.Now())
	reeltest.Eventually(t, "a live box on its frame", func() bool {
		var events []event.Detection
		for ; footage.Time(next).Add(time.Second) < index.Now(); next++ {
			events = append(events, walker(footage, next))
		}
		reeltest.WriteEvents(t, v.store, name, events...)
		box := browser.Eval[int](v.Page, walkerFrame)
		shown, _ := v.Frame(picture)
		after := browser.Eval[int](v.Page, walkerFrame)
		return box >= 0 && int(shown)%300 >= box && int(shown)%300 <= after && v.Count(`.tile[data-state="live"] .boxes:not(.late)`) == 1
	})
}

func TestAWallShowsTheMainStreamWhereOnlyTheSmallOneHasAGap(t *testing.T) {
	v, small := newViewer(t), past()
	main := small
	main.Width, main.Height = 640, 360
	v.record("gate", main, [2]int{0, 900})
	v.record("gate-sub", small, [2]int{0, 60}, [2]int{600, 900})
	v.record("dock", small, [2]int{0, 900})
	v.Go(fmt.Sprintf("%s/wall?camera=%s&camera=%s&paused%s", v.server.URL, v.store.Name("gate"), v.store.Name("dock"), at(small.Time(480))))
	tile := v.tile("gate") + " video"
	v.awaitExactly(tile, 480)
	v.Await(`document.querySelector(%s).videoWidth === 640`, tile)
	v.Press("Play")
	v.Await(`document.querySelector(%s).videoWidth === 320`, tile)
}
