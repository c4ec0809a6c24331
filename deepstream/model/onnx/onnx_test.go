//go:build gstreamer

package onnx

import (
	"encoding/json"
	"image"
	"image/draw"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/deepstream/detecttest"
	"reel/deepstream/event"
	"reel/deepstream/model"
)

var start = sync.OnceValue(func() error {
	library, err := detecttest.Runtime()
	if err != nil {
		return err
	}
	return Start(library)
})

func load(t *testing.T, folder, device string) (*model.Model, error) {
	require.NoError(t, start())
	return model.Load(folder, func(path string) (model.Network, error) { return Open(path, device, 0) })
}

func readPicture(t *testing.T, name string) *image.RGBA {
	file, err := os.Open(detecttest.Path(t, name))
	require.NoError(t, err)
	defer file.Close()
	decoded, err := png.Decode(file)
	require.NoError(t, err)
	picture := image.NewRGBA(decoded.Bounds())
	draw.Draw(picture, picture.Rect, decoded, image.Point{}, draw.Src)
	return picture
}

type referenceObject struct {
	Label string
	Score float64
	Box   [4]float64
}

func (o referenceObject) is(d event.Detection) bool {
	const pixels, score = 0.05, 0.001
	edges := []float64{d.Box.Left, d.Box.Top, d.Box.Right, d.Box.Bottom}
	return math.Abs(o.Score-d.Confidence) < score &&
		slices.EqualFunc(o.Box[:], edges, func(a, b float64) bool { return math.Abs(a-b) < pixels })
}

// The reference is PyTorch with transformers' own processing, so it shares no code with what is tested.
func TestBoxesMatchTheReference(t *testing.T) {
	for _, name := range []string{"detr", "rtdetr"} {
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(detecttest.Path(t, name), "reference.json"))
			require.NoError(t, err)
			var reference struct {
				Threshold float64
				Pictures  map[string][]referenceObject
			}
			require.NoError(t, json.Unmarshal(text, &reference))
			require.Len(t, reference.Pictures, 2)
			loaded, err := load(t, detecttest.Path(t, name), Auto)
			require.NoError(t, err)
			defer loaded.Close()
			assert.Equal(t, map[string]float64{"detr": 0.9, "rtdetr": 0.5}[name], loaded.Threshold)

			var earlier []event.Detection
			for picture, expected := range reference.Pictures {
				found, err := loaded.Detect(readPicture(t, picture), reference.Threshold)
				require.NoError(t, err)
				require.Greater(t, len(expected), 3)
				require.Len(t, found, len(expected))
				inBoth := 0
				for _, object := range expected {
					label := func(d event.Detection) bool { return object.is(d) && strings.EqualFold(object.Label, d.Class) }
					require.True(t, slices.ContainsFunc(found, label), "%s: nothing is like %v", picture, object)
					if slices.ContainsFunc(earlier, label) {
						inBoth++
					}
				}
				assert.Less(t, inBoth, len(expected)/2, "the answers must depend on the picture, or they prove nothing")
				earlier = found
			}
		})
	}
}

func TestModelsOfTheWrongShapeSayWhatWasExpected(t *testing.T) {
	squares := func(file, text string) string {
		folder := t.TempDir()
		require.NoError(t, detecttest.Variant(folder, detecttest.Path(t, "squares"), map[string]string{file: text}))
		return folder
	}
	notONNX := t.TempDir()
	require.NoError(t, os.CopyFS(notONNX, os.DirFS(detecttest.Path(t, "squares"))))
	require.NoError(t, os.WriteFile(filepath.Join(notONNX, "onnx/model.onnx"), []byte("version https://git-lfs"), 0o644))

	for expected, folder := range map[string]string{
		"config.json is missing":                            t.TempDir(),
		"onnx/model.onnx: expected an ONNX model":           notONNX,
		"outputs are scores, float [1 2 2]; boxes, float":   detecttest.Path(t, "misnamed"),
		"expected [1 queries classes] and [1 queries 4]":    detecttest.Path(t, "swapped"),
		"logits has 2 classes: expected the 3 that config.": squares("config.json", `{"id2label": {"0": "a", "1": "b", "2": "c"}}`),
		"Got: 640 Expected: 180":                            squares("preprocessor_config.json", `{"image_processor_type": "RTDetrImageProcessor"}`),
	} {
		_, err := load(t, folder, CPU)
		assert.ErrorContains(t, err, expected)
	}
}

func TestCUDAIsNotSilentlyReplaced(t *testing.T) {
	_, err := load(t, detecttest.Path(t, "squares"), CUDA)
	assert.ErrorContains(t, err, "CUDA needs a GPU build of ONNX Runtime")
}
