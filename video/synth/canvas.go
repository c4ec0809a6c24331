package synth

import "slices"

// colour is BT.709, limited range. So that it is coded exactly, y is a multiple of lumaStep, and cb
// and cr are multiples of flatStep.
type colour struct{ y, cb, cr uint8 }

var (
	black = colour{16, 128, 128}
	white = colour{240, 128, 128}
	blue  = colour{32, 240, 116}
)

// macroblock is 16x16 pixels: 4x4 cells of luma, by row and column, and one chroma value.
type macroblock struct {
	luma   [4][4]uint8
	cb, cr uint8
}

func (c colour) macroblock() macroblock {
	row := [4]uint8{c.y, c.y, c.y, c.y}
	return macroblock{luma: [4][4]uint8{row, row, row, row}, cb: c.cb, cr: c.cr}
}

type canvas struct {
	columns, rows int
	blocks        []macroblock
}

func newCanvas(f Format, c colour) *canvas {
	return &canvas{f.columns(), f.rows(), slices.Repeat([]macroblock{c.macroblock()}, f.columns()*f.rows())}
}

func (c *canvas) at(column, row int) *macroblock { return &c.blocks[row*c.columns+column] }

// cell is the luma at a position counted in cells.
func (c *canvas) cell(x, y int) int { return int(c.at(x>>2, y>>2).luma[y&3][x&3]) }

// whiten paints the cells from (left, top) up to (right, bottom) that lie on the canvas.
func (c *canvas) whiten(left, top, right, bottom int) {
	right, bottom = min(right, 4*c.columns), min(bottom, 4*c.rows)
	for y := max(top, 0); y < bottom; y++ {
		row := c.blocks[(y>>2)*c.columns:]
		for x := max(left, 0); x < right; x++ {
			row[x>>2].luma[y&3][x&3] = white.y
		}
	}
}
