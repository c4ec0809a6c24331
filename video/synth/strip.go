package synth

import (
	"image"
	"image/color"
)

// The strip is two rows of twenty blocks across the top of the picture, white for 1: the frame number
// from its highest bit, then a CRC-8. Its place is a fraction of the picture, so it survives scaling.
const (
	stripColumns   = 20
	stripRows      = 2
	stripBits      = stripColumns * stripRows
	stripRowHeight = 16.0 / 180
)

func stripCode(number uint32) uint64 {
	// The start value keeps an all-black or all-white picture from reading as a number.
	crc := uint8(0x5a)
	for bit := 31; bit >= 0; bit-- {
		carry := crc>>7 ^ uint8(number>>bit&1)
		crc = crc<<1 ^ carry*0x07
	}
	return uint64(number)<<8 | uint64(crc)
}

// stripEdges are the blocks' boundaries, in cells.
type stripEdges struct {
	x [stripColumns + 1]int
	y [stripRows + 1]int
}

func newStripEdges(f Format) stripEdges {
	var e stripEdges
	spaceEdges(e.x[:], float64(f.Width)/stripColumns)
	spaceEdges(e.y[:], float64(f.Height)*stripRowHeight)
	return e
}

// spaceEdges puts the edges of large blocks on macroblock boundaries, where they cost least to code.
func spaceEdges(edges []int, pixelsApart float64) {
	grid := 1
	if pixelsApart >= 32 {
		grid = 4
	}
	for i := range edges {
		edges[i] = int(float64(i)*pixelsApart/float64(4*grid)+0.5) * grid
	}
}

func (e *stripEdges) draw(c *canvas, number uint32) {
	code := stripCode(number)
	for i := range stripBits {
		if code>>(stripBits-1-i)&1 != 0 {
			column, row := i%stripColumns, i/stripColumns
			c.whiten(e.x[column], e.y[row], e.x[column+1], e.y[row+1])
		}
	}
}

// ReadFrameNumber reads the frame number from a picture of the test card. The card must fill img's
// bounds, without borders, at any scale. It returns false for any other picture.
func ReadFrameNumber(img image.Image) (uint32, bool) {
	bounds := img.Bounds()
	var code uint64
	for i := range stripBits {
		x := (float64(i%stripColumns) + 0.5) * float64(bounds.Dx()) / stripColumns
		y := (float64(i/stripColumns) + 0.5) * float64(bounds.Dy()) * stripRowHeight
		grey, _ := color.GrayModel.Convert(img.At(bounds.Min.X+int(x), bounds.Min.Y+int(y))).(color.Gray)
		switch {
		case grey.Y < 80:
			code <<= 1
		case grey.Y > 175:
			code = code<<1 | 1
		default:
			return 0, false
		}
	}
	if number := uint32(code >> 8); stripCode(number) == code {
		return number, true
	}
	return 0, false
}
