package motion

import (
	"image"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"reel/index"
)

// picture is a noisy grey with bright patches.
func picture(random *rand.Rand, patches ...image.Rectangle) Thumbnail {
	plane := Plane{Width: 640, Height: 360, Stride: 640, Depth: 8, Data: make([]byte, 640*360)}
	for i := range plane.Data {
		plane.Data[i] = byte(120 + random.IntN(17) - 8)
		for _, patch := range patches {
			if image.Pt(i%640, i/640).In(patch) {
				plane.Data[i] += 50
			}
		}
	}
	return Shrink(plane)
}

// looks lists the seconds at which the gate opens.
func looks(seconds int, scene func(second int) Thumbnail) (opened []int) {
	var gate Gate
	for second := range seconds {
		at, thumbnail := index.Time(time.Duration(1000+second)*time.Second), scene(second)
		if gate.Open(at, thumbnail) {
			gate.Looked(at, thumbnail, nil)
			opened = append(opened, second)
		}
	}
	return opened
}

func TestNoisePassesButASmallFigureDoesNot(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	assert.Equal(t, []int{0, 15, 16}, looks(20, func(second int) Thumbnail {
		if second == 15 {
			return picture(random, image.Rect(301, 100, 307, 116))
		}
		return picture(random)
	}))
}

func TestAClockIsSoonIgnoredButHidesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	assert.Equal(t, []int{0, 1, 2, 33, 38, 39}, looks(42, func(second int) Thumbnail {
		patches := []image.Rectangle{image.Rect(16, 12, 16+16*(second%2), 30)}
		if second == 38 {
			patches = append(patches, image.Rect(40, 12, 48, 30))
		}
		return picture(random, patches...)
	}))
}

func TestALargeRestlessAreaIsAlwaysLookedAt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	assert.Len(t, looks(10, func(second int) Thumbnail { return picture(random, image.Rect(0, 0, 100*(second%2), 100)) }), 10)
}

func TestPastUnrestHidesNoSmallFigure(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, past := range map[string]func(second int) image.Rectangle{
		"changing light":      func(second int) image.Rectangle { return image.Rect(0, 0, 640*(second%2), 360) },
		"traffic":             func(second int) image.Rectangle { return image.Rect(0, 96, 400*(second%2), 120) },
		"a flag, now at rest": func(second int) image.Rectangle { return image.Rect(296, 96, 296+48*(second%2), 120) },
	} {
		start := 12
		if name == "a flag, now at rest" {
			start = 100
		}
		opened := looks(start+4, func(second int) Thumbnail {
			switch left := 300 + 10*(second-start); {
			case second < 9:
				return picture(random, past(second))
			case second >= start:
				return picture(random, image.Rect(left, 100, left+6, 116))
			}
			return picture(random)
		})
		assert.Subset(t, opened, []int{start, start + 1, start + 2}, name)
	}
}
