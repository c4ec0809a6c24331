// Package model finds objects in a picture with a DETR, RT-DETR or D-FINE network
// that is laid out as Hugging Face exports them. What comes before and after the
// network follows the image processors of the transformers library.
package model

import (
	"errors"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"sync"

	"reel/deepstream/event"
)

// The files of a model's folder.
const (
	configFile       = "config.json"
	preprocessorFile = "preprocessor_config.json"
	networkFile      = "onnx/model.onnx"
)

// Files lists what a model's folder must hold, the largest last.
var Files = []string{configFile, preprocessorFile, networkFile}

// Tensor is a network's input or output, in row-major order.
type Tensor struct {
	Shape  []int64
	Values []float32
}

// Network runs a model's graph. It is safe for concurrent use.
type Network interface {
	Run(pixels Tensor) (logits, boxes Tensor, err error)
	Close() error
}

// Model is safe for concurrent use.
type Model struct {
	Network
	// Labels are the classes, in lower case and by their number.
	Labels []string
	// Threshold is a confidence that suits the model's kind of scores.
	Threshold float64

	preprocessor preprocessor
	workspaces   sync.Pool
}

// Load reads a model's folder, and tries the model on a blank picture.
func Load(folder string, open func(path string) (Network, error)) (*Model, error) {
	m, err := load(folder, open)
	if err != nil {
		return nil, fmt.Errorf("the model in %s: %w", folder, err)
	}
	return m, nil
}

func load(folder string, open func(path string) (Network, error)) (m *Model, err error) {
	for _, file := range Files {
		if _, err := os.Stat(filepath.Join(folder, file)); errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("%s is missing: expected an ONNX export with %q", file, Files)
		}
	}
	m = &Model{workspaces: sync.Pool{New: func() any { return new(workspace) }}}
	if m.Labels, err = parseFile(folder, configFile, parseLabels); err != nil {
		return nil, err
	}
	if m.preprocessor, err = parseFile(folder, preprocessorFile, parsePreprocessor); err != nil {
		return nil, err
	}
	if m.Network, err = open(filepath.Join(folder, networkFile)); err != nil {
		return nil, fmt.Errorf("%s: %w", networkFile, err)
	}
	if err := m.try(); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func (m *Model) try() error {
	logits, boxes, err := m.Run(m.preprocessor.apply(image.NewRGBA(image.Rect(0, 0, 640, 480)), new(workspace)))
	if err != nil {
		return err
	}
	if _, err := interpret(logits, boxes, m.Labels, event.Size{}, 1); err != nil {
		return err
	}
	// A softmax gives high scores to much that is not there.
	if m.Threshold = 0.5; int(logits.Shape[2]) > len(m.Labels) {
		m.Threshold = 0.9
	}
	return nil
}

// Detect returns the class, confidence and box of what scores above the
// threshold, the best first. A box may reach past the picture's edge.
func (m *Model) Detect(picture *image.RGBA, threshold float64) ([]event.Detection, error) {
	space := m.workspaces.Get().(*workspace)
	defer m.workspaces.Put(space)
	logits, boxes, err := m.Run(m.preprocessor.apply(picture, space))
	if err != nil {
		return nil, err
	}
	return interpret(logits, boxes, m.Labels, event.Size{Width: picture.Rect.Dx(), Height: picture.Rect.Dy()}, threshold)
}
