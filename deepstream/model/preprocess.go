package model

import (
	"encoding/binary"
	"image"
	"math"
	"slices"
)

// preprocessor turns a picture into the network's input.
type preprocessor struct {
	// size is zero to leave pictures as they are.
	size targetSize
	// levels holds the input value for each channel and level.
	levels [3][256]float32
}

// of is the size that a picture is scaled to.
func (s targetSize) of(width, height int) (int, int) {
	if s.Width > 0 {
		return s.Width, s.Height
	}
	if width < height {
		height, width = s.of(height, width)
		return width, height
	}
	short := float64(s.Shortest)
	if float64(width)/float64(height)*short > float64(s.Longest) {
		short = float64(s.Longest*height) / float64(width)
	}
	if rounded := int(math.RoundToEven(short)); s.Shortest > 0 && rounded != height {
		return max(1, int(short*float64(width)/float64(height))), max(1, rounded)
	}
	return width, height
}

// Scaling is Pillow's bilinear filter to the bit: a triangle that widens when the
// picture shrinks, applied across and then down, with weights in fixed point.
const (
	weightBits = 22
	half       = 1 << (weightBits - 1)
)

// tap says which source pixels make one scaled pixel.
type tap struct {
	first   int
	weights []uint32
}

// filter scales one axis.
type filter struct {
	from int
	taps []tap
}

func (f *filter) prepare(from, to int) {
	if f.from == from && len(f.taps) == to {
		return
	}
	f.from, f.taps = from, make([]tap, to)
	scale := float64(from) / float64(to)
	reach := max(scale, 1)
	for i := range f.taps {
		centre := (float64(i) + 0.5) * scale
		first, end := max(int(centre-reach+0.5), 0), min(int(centre+reach+0.5), from)
		weight := func(at int) float64 { return max(0, 1-math.Abs((float64(at)-centre+0.5)*(1/reach))) }
		var total float64
		for at := first; at < end; at++ {
			total += weight(at)
		}
		f.taps[i].first = first
		for at := first; at < end; at++ {
			f.taps[i].weights = append(f.taps[i].weights, uint32(0.5+weight(at)/total*(1<<weightBits)))
		}
	}
}

// sum adds up weighted pixels. Red and blue share a word, and so a multiplication.
type sum struct{ redBlue, green uint64 }

func (s sum) add(pixel, weight uint32) sum {
	wide := uint64(pixel)
	return sum{s.redBlue + (wide&0xff|wide&0xff0000<<16)*uint64(weight), s.green + wide>>8&0xff*uint64(weight)}
}

func (s sum) levels() (red, green, blue uint8) {
	rounded := s.redBlue + (half<<32 | half)
	return uint8(rounded >> weightBits), uint8((s.green + half) >> weightBits), uint8(rounded >> (32 + weightBits))
}

// workspace is the memory that one picture needs.
type workspace struct {
	across, down filter
	narrowed     []uint32
	row          []sum
	values       []float32
}

func resized[T any](buffer []T, length int) []T { return slices.Grow(buffer[:0], length)[:length] }

// apply returns a tensor that is valid until the workspace is used again.
func (p *preprocessor) apply(picture *image.RGBA, w *workspace) Tensor {
	width, height := p.size.of(picture.Rect.Dx(), picture.Rect.Dy())
	w.across.prepare(picture.Rect.Dx(), width)
	w.down.prepare(picture.Rect.Dy(), height)
	w.narrowed, w.row, w.values = resized(w.narrowed, width*w.down.from), resized(w.row, width), resized(w.values, 3*width*height)
	for y := range w.down.from {
		scaleAcross(w.narrowed[y*width:][:width], picture.Pix[y*picture.Stride:], w.across.taps)
	}
	for y, tap := range w.down.taps {
		row := w.row
		clear(row)
		for i, weight := range tap.weights {
			for x, pixel := range w.narrowed[(tap.first+i)*width:][:len(row)] {
				row[x] = row[x].add(pixel, weight)
			}
		}
		reds, greens, blues := w.values[y*width:], w.values[(height+y)*width:], w.values[(2*height+y)*width:]
		for x, total := range row {
			red, green, blue := total.levels()
			reds[x], greens[x], blues[x] = p.levels[0][red], p.levels[1][green], p.levels[2][blue]
		}
	}
	return Tensor{Shape: []int64{1, 3, int64(height), int64(width)}, Values: w.values}
}

func scaleAcross(to []uint32, from []byte, taps []tap) {
	for x, tap := range taps {
		var total sum
		source := from[4*tap.first:]
		for _, weight := range tap.weights {
			total, source = total.add(binary.LittleEndian.Uint32(source), weight), source[4:]
		}
		red, green, blue := total.levels()
		to[x] = uint32(red) | uint32(green)<<8 | uint32(blue)<<16
	}
}
