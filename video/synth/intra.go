package synth

import "slices"

// Luma prediction modes, numbered alike for 4x4 and 16x16 blocks.
const (
	modeVertical   = 0
	modeHorizontal = 1
	modeDC         = 2
)

// Chroma prediction modes.
const (
	chromaDC       = 0
	chromaVertical = 2
)

// unpredicted is what DC prediction gives a block with no neighbours.
const unpredicted = 128

// intraPatterns lists coded_block_pattern by its code number (table 9-4).
var intraPatterns = []int{
	47, 31, 15, 0, 23, 27, 29, 30, 7, 11, 13, 14, 39, 43, 45, 46, 16, 3, 5, 10, 12, 19, 21, 26,
	28, 35, 37, 42, 44, 1, 2, 4, 8, 17, 18, 20, 24, 6, 9, 22, 25, 32, 33, 34, 36, 40, 38, 41,
}

// intraCoder writes the macroblocks of one slice (clause 7.3.5), in raster order.
type intraCoder struct {
	w         nalWriter
	picture   *canvas
	firstType int
	// detailedRow holds, by column, 1 + the row of the last macroblock coded in 4x4 blocks.
	detailedRow [MaxSide / 16]uint16
}

// chromaResidual is a macroblock's chroma: a prediction mode and what to add to it.
type chromaResidual struct{ mode, cb, cr int }

func (r chromaResidual) pattern() int {
	if r.cb == 0 && r.cr == 0 {
		return 0
	}
	return 1
}

func (c *intraCoder) macroblock(column, row int) {
	chroma := c.predictChroma(column, row)
	if mode, offset, ok := c.predictWhole(column, row); ok {
		c.w.ue(c.firstType + 1 + mode + 4*chroma.pattern())
		c.w.ue(chroma.mode)
		c.w.se(0) // mb_qp_delta
		c.coefficient(lumaTokens, offset/flatStep)
	} else {
		c.cells(column, row, chroma)
	}
	if chroma.pattern() != 0 {
		c.coefficient(chromaTokens, chroma.cb/flatStep)
		c.coefficient(chromaTokens, chroma.cr/flatStep)
	}
}

// predictChroma uses DC, the shortest code, wherever it does not average two different neighbours.
func (c *intraCoder) predictChroma(column, row int) chromaResidual {
	mode, from := chromaDC, &macroblock{cb: unpredicted, cr: unpredicted}
	if column > 0 {
		from = c.picture.at(column-1, row)
	}
	if row > 0 {
		above := c.picture.at(column, row-1)
		if column > 0 && (above.cb != from.cb || above.cr != from.cr) {
			mode = chromaVertical
		}
		from = above
	}
	b := c.picture.at(column, row)
	return chromaResidual{mode, int(b.cb) - int(from.cb), int(b.cr) - int(from.cr)}
}

// predictWhole looks for a 16x16 prediction that is off by the same amount in every cell.
func (c *intraCoder) predictWhole(column, row int) (mode, offset int, ok bool) {
	luma := &c.picture.at(column, row).luma
	if row > 0 {
		above := c.picture.at(column, row-1).luma[3]
		if offset, ok = uniformOffset(luma, &[4][4]uint8{above, above, above, above}); ok {
			return modeVertical, offset, true
		}
	}
	if column > 0 {
		var predicted [4][4]uint8
		for y, cells := range c.picture.at(column-1, row).luma {
			predicted[y] = [4]uint8{cells[3], cells[3], cells[3], cells[3]}
		}
		offset, ok = uniformOffset(luma, &predicted)
		return modeHorizontal, offset, ok
	}
	grey := colour{y: unpredicted}.macroblock()
	offset, ok = uniformOffset(luma, &grey.luma)
	return modeDC, offset, ok && row == 0
}

func uniformOffset(luma, predicted *[4][4]uint8) (int, bool) {
	offset := int(luma[0][0]) - int(predicted[0][0])
	for i := range 16 {
		if int(luma[i>>2][i&3])-int(predicted[i>>2][i&3]) != offset {
			return 0, false
		}
	}
	return offset, true
}

// cells codes the luma as sixteen 4x4 blocks, each predicted from the one above it, or in the
// picture's top row from the one on its left.
func (c *intraCoder) cells(column, row int, chroma chromaResidual) {
	c.w.ue(c.firstType)
	var levels [16]int
	pattern := chroma.pattern() << 4
	for i := range levels {
		// Blocks come in Z order within quadrants that are in Z order.
		x, y := 4*column+(i&1|i>>1&2), 4*row+(i>>1&1|i>>2&2)
		predicted := unpredicted
		switch {
		case y > 0:
			predicted = c.picture.cell(x, y-1)
		case x > 0:
			predicted = c.picture.cell(x-1, y)
		}
		if levels[i] = (c.picture.cell(x, y) - predicted) / lumaStep; levels[i] != 0 {
			pattern |= 1 << (i / 4)
		}
		if y == 0 || c.expectsVertical(x, y) {
			c.w.flag(true) // prev_intra4x4_pred_mode_flag
		} else {
			c.w.u(4, modeVertical)
		}
	}
	c.detailedRow[column] = uint16(row + 1)
	c.w.ue(chroma.mode)
	c.w.ue(slices.Index(intraPatterns, pattern))
	if pattern != 0 {
		c.w.se(0) // mb_qp_delta
	}
	for i, level := range levels {
		if pattern&(1<<(i/4)) != 0 {
			c.coefficient(lumaTokens, level)
		}
	}
}

// expectsVertical reports whether a decoder presumes vertical prediction for a cell below the top row.
// It does if the cell has both neighbours and either used it (clause 8.3.1.1); otherwise it presumes DC.
func (c *intraCoder) expectsVertical(x, y int) bool {
	if x == 0 {
		return false
	}
	column, row := x>>2, y>>2
	left := x&3 != 0 || int(c.detailedRow[column-1]) == row+1
	above := y > 1 && (y&3 != 0 || int(c.detailedRow[column]) == row)
	return left || above
}

// tokens holds coeff_token (table 9-5) for a block with no coefficient, one of ±1, or a larger one.
// No block has more than one, so the table that neighbours select never changes.
type tokens struct{ none, unit, large token }

type token struct{ length, code int }

var (
	lumaTokens   = &tokens{none: token{1, 0b1}, unit: token{2, 0b01}, large: token{6, 0b000101}}
	chromaTokens = &tokens{none: token{2, 0b01}, unit: token{1, 0b1}, large: token{6, 0b000111}}
)

// coefficient writes a block whose only coefficient is its DC (clause 9.2).
func (c *intraCoder) coefficient(t *tokens, level int) {
	switch level {
	case 0:
		c.w.u(t.none.length, t.none.code)
		return
	case 1, -1:
		c.w.u(t.unit.length, t.unit.code)
		c.w.flag(level < 0)
	default:
		c.w.u(t.large.length, t.large.code)
		c.largeLevel(level)
	}
	c.w.u(1, 1) // total_zeros: none
}

func (c *intraCoder) largeLevel(level int) {
	code := 2*level - 4
	if level < 0 {
		code = -2*level - 3
	}
	switch {
	case code < 14:
		c.w.u(code+1, 1)
	case code < 30:
		c.w.u(15, 1)
		c.w.u(4, code-14)
	default:
		c.w.u(16, 1)
		c.w.u(12, code-30)
	}
}
