package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// longestSide bounds the size that a configuration may ask pictures to have.
const longestSide = 4096

func parseFile[T any](folder, name string, parse func([]byte) (T, error)) (parsed T, err error) {
	text, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		return parsed, err
	}
	if parsed, err = parse(bytes.TrimPrefix(text, []byte("\ufeff"))); err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return parsed, err
}

func parseLabels(text []byte) ([]string, error) {
	var config struct{ ID2Label map[int]string }
	if err := json.Unmarshal(text, &config); err != nil {
		return nil, err
	}
	if len(config.ID2Label) == 0 {
		return nil, errors.New("expected id2label, with the names of the classes")
	}
	labels := make([]string, len(config.ID2Label))
	for id := range labels {
		if labels[id] = strings.ToLower(strings.TrimSpace(config.ID2Label[id])); labels[id] == "" {
			return nil, fmt.Errorf("id2label has no name for class %d: expected one for each of 0 to %d", id, len(labels)-1)
		}
	}
	return labels, nil
}

// targetSize is either exact, or bounds that keep the picture's shape.
type targetSize struct {
	Width, Height int
	Shortest      int `json:"shortest_edge"`
	Longest       int `json:"longest_edge"`
}

// preprocessorConfig is the part of preprocessor_config.json that affects a single picture.
type preprocessorConfig struct {
	Processor string          `json:"image_processor_type"`
	Extractor string          `json:"feature_extractor_type"`
	Resize    bool            `json:"do_resize"`
	Size      json.RawMessage `json:"size"`
	MaxSize   int             `json:"max_size"`
	Resample  int             `json:"resample"`
	Rescale   bool            `json:"do_rescale"`
	Factor    float64         `json:"rescale_factor"`
	Normalize *bool           `json:"do_normalize"`
	Mean      [3]float32      `json:"image_mean"`
	Deviation [3]float32      `json:"image_std"`
	Pad       bool            `json:"do_pad"`
	PadSize   *targetSize     `json:"pad_size"`
}

func parsePreprocessor(text []byte) (p preprocessor, err error) {
	const bilinear = 2
	config := preprocessorConfig{
		Resize: true, MaxSize: 1333, Resample: bilinear, Rescale: true, Factor: 1.0 / 255, Pad: true,
		Mean: [3]float32{0.485, 0.456, 0.406}, Deviation: [3]float32{0.229, 0.224, 0.225},
	}
	if err := json.Unmarshal(text, &config); err != nil {
		return p, err
	}
	kind := cmp.Or(config.Processor, config.Extractor)
	realTime := strings.HasPrefix(kind, "RTDetr")
	switch {
	case !strings.Contains(kind, "Detr"):
		return p, fmt.Errorf("image_processor_type is %.80q: expected DetrImageProcessor or RTDetrImageProcessor", kind)
	case config.Resample != bilinear:
		return p, fmt.Errorf("resample is %d: expected %d, which is bilinear", config.Resample, bilinear)
	case config.Pad && config.PadSize != nil:
		return p, errors.New("pad_size is set: expected a model that takes pictures without padding")
	}
	if config.Resize {
		if p.size, err = config.targetSize(realTime); err != nil {
			return p, err
		}
	}
	if !config.Rescale {
		config.Factor = 1
	}
	if !*cmp.Or(config.Normalize, new(!realTime)) {
		config.Mean, config.Deviation = [3]float32{}, [3]float32{1, 1, 1}
	}
	for channel := range p.levels {
		if config.Deviation[channel] <= 0 {
			return p, errors.New("image_std: expected three numbers above 0")
		}
		for level := range p.levels[channel] {
			p.levels[channel][level] = (float32(float64(level)*config.Factor) - config.Mean[channel]) / config.Deviation[channel]
		}
	}
	return p, nil
}

func (c preprocessorConfig) targetSize(realTime bool) (size targetSize, err error) {
	switch {
	case c.Size == nil && realTime:
		size = targetSize{Width: 640, Height: 640}
	case c.Size == nil:
		size = targetSize{Shortest: 800, Longest: c.MaxSize}
	case json.Unmarshal(c.Size, &size.Shortest) == nil: // older files give one number
		size.Longest = c.MaxSize
	default:
		err = json.Unmarshal(c.Size, &size)
	}
	within := func(a, b int) bool { return min(a, b) > 0 && max(a, b) <= longestSide }
	switch {
	case err == nil && within(size.Shortest, size.Longest):
		return targetSize{Shortest: size.Shortest, Longest: size.Longest}, nil
	case err == nil && within(size.Width, size.Height):
		return targetSize{Width: size.Width, Height: size.Height}, nil
	}
	return size, fmt.Errorf("size is %.80s: expected height and width, or shortest_edge and longest_edge, from 1 to %d", c.Size, longestSide)
}
