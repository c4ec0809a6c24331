package model

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/deepstream/event"
)

func TestSizesAreThoseOfTransformers(t *testing.T) {
	const detr = `{"image_processor_type": "DetrImageProcessor"`
	for _, c := range []struct {
		config   string
		from, to [2]int
	}{
		{detr + `}`, [2]int{768, 576}, [2]int{1066, 800}},
		{detr + `}`, [2]int{1920, 1080}, [2]int{1333, 750}},
		{detr + `}`, [2]int{1080, 1920}, [2]int{750, 1333}},
		{detr + `, "do_resize": false}`, [2]int{99, 33}, [2]int{99, 33}},
		{`{"feature_extractor_type": "DetrFeatureExtractor", "size": 300, "max_size": 400}`, [2]int{1280, 720}, [2]int{400, 225}},
		{`{"image_processor_type": "RTDetrImageProcessor", "pad_size": null}`, [2]int{1920, 1080}, [2]int{640, 640}},
	} {
		p, err := parsePreprocessor([]byte(c.config))
		require.NoError(t, err)
		width, height := p.size.of(c.from[0], c.from[1])
		assert.Equal(t, c.to, [2]int{width, height}, c)
	}
}

func TestProcessingThatIsNotFollowedIsRefused(t *testing.T) {
	const detr = `{"image_processor_type": "DetrImageProcessor", `
	for config, expected := range map[string]string{
		`{"image_processor_type": "YolosImageProcessor"}`:    "expected DetrImageProcessor or",
		detr + `"resample": 3}`:                              "bilinear",
		detr + `"pad_size": {"width": 9, "height": 9}}`:      "without padding",
		detr + `"size": {"max_height": 9, "max_width": 9}}`:  "expected height and width",
		detr + `"size": {"height": 99999, "width": 999999}}`: "from 1 to 4096",
		detr + `"image_std": [1]}`:                           "three numbers",
	} {
		_, err := parsePreprocessor([]byte(config))
		assert.ErrorContains(t, err, expected)
	}
}

func TestAFileSavedOnWindowsReadsLikeAnyOther(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, configFile), []byte("\ufeff{\r\n\"id2label\": {\"1\": \"Car\", \"0\": \"person\"}}\r\n"), 0o644))
	labels, err := parseFile(folder, configFile, parseLabels)
	require.NoError(t, err)
	assert.Equal(t, []string{"person", "car"}, labels)
}

func TestScalingKeepsAPlainColour(t *testing.T) {
	var space workspace
	rapid.Check(t, func(t *rapid.T) {
		side, level := rapid.IntRange(1, 90), rapid.SampledFrom([]uint8{0, 1, 128, 255})
		colour := color.RGBA{level.Draw(t, "red"), level.Draw(t, "green"), level.Draw(t, "blue"), 255}
		picture := image.NewRGBA(image.Rect(0, 0, side.Draw(t, "width"), side.Draw(t, "height")))
		draw.Draw(picture, picture.Rect, image.NewUniform(colour), image.Point{}, draw.Src)
		p, err := parsePreprocessor([]byte(`{"image_processor_type": "RTDetrImageProcessor", "do_rescale": false}`))
		require.NoError(t, err)
		p.size = targetSize{Width: side.Draw(t, "new width"), Height: side.Draw(t, "new height")}
		values := p.apply(picture, &space).Values
		for i, value := range values {
			if expected := []uint8{colour.R, colour.G, colour.B}[3*i/len(values)]; value != float32(expected) {
				t.Fatalf("value %d is %v, not %d", i, value, expected)
			}
		}
	})
}

func TestNumbersThatAreNoneGiveNoObject(t *testing.T) {
	nan := float32(math.NaN())
	boxes := Tensor{[]int64{1, 3, 4}, []float32{0.5, 0.5, 0.2, 0.2, nan, 0.5, 0.2, 0.2, 0.5, 0.5, 0.5, 1}}
	for _, logits := range []Tensor{{[]int64{1, 3, 1}, []float32{nan, 9, 0}}, {[]int64{1, 3, 2}, []float32{nan, 0, 9, 0, 3, 3}}} {
		found, err := interpret(logits, boxes, []string{"car"}, event.Size{Width: 200, Height: 100}, 0.4)
		require.NoError(t, err)
		assert.Equal(t, []event.Detection{{
			Class: "car", Confidence: 0.5, Box: event.Box{Left: 50, Right: 150, Bottom: 100}, Frame: event.Size{Width: 200, Height: 100},
		}}, found)
	}
}

func FuzzConfiguration(f *testing.F) {
	f.Add(`{"image_processor_type": "DetrImageProcessor", "size": {"shortest_edge": 8, "longest_edge": 13}, "id2label": {"0": "a"}}`)
	f.Add(`{"feature_extractor_type": "RTDetr", "size": 4, "max_size": 5, "image_mean": [1, 2, 3]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if labels, err := parseLabels([]byte(text)); err == nil {
			require.NotContains(t, labels, "")
		}
		if p, err := parsePreprocessor([]byte(text)); err == nil {
			width, height := p.size.of(1920, 16)
			require.True(t, min(width, height) > 0 && max(width, height) <= 2*longestSide, "%d by %d", width, height)
		}
	})
}
