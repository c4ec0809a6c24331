package synth

import "strconv"

var bars = []colour{
	{176, 128, 128}, {176, 44, 136}, {144, 148, 44}, {128, 64, 52}, {64, 192, 204}, {48, 108, 212}, {32, 212, 120},
}

// glyphs are 3x5 dots: one octal digit a row, top first.
var glyphs = [128]uint16{
	'0': 0o75557, '1': 0o26227, '2': 0o71747, '3': 0o71717, '4': 0o55711, '5': 0o74717, '6': 0o74757,
	'7': 0o71111, '8': 0o75757, '9': 0o75717, ':': 0o02020, '.': 0o00002, 'U': 0o55557, 'T': 0o72222, 'C': 0o74447,
}

// layout places the parts of the test card. It is drawn for 320x180, where a dot is one cell, and
// grows by whole cells. Positions count cells.
type layout struct {
	background *canvas
	strip      stripEdges
	showClock  bool
	width      int
	dot        int
	panelTop   int
}

func newLayout(f Format, showClock bool) layout {
	l := layout{
		background: newCanvas(f, black), strip: newStripEdges(f), showClock: showClock,
		width: f.Width / 4, dot: max(1, min(f.Width/320, f.Height/180)),
	}
	firstBarRow := (l.strip.y[stripRows] + 3) / 4
	panelRow := max(firstBarRow, (f.Height/4-21*l.dot)/4)
	l.panelTop = 4 * panelRow
	for row := firstBarRow; row < panelRow; row++ {
		for column := range f.columns() {
			*l.background.at(column, row) = bars[column*len(bars)/f.columns()].macroblock()
		}
	}
	return l
}

func (l *layout) draw(c *canvas, stamp Stamp) {
	copy(c.blocks, l.background.blocks)
	l.strip.draw(c, stamp.Number)
	l.drawSquare(c, stamp.Number)
	var text [20]byte
	if l.showClock {
		l.drawText(c, l.panelTop+7*l.dot, stamp.Captured.UTC().AppendFormat(text[:0], "15:04:05.000 UTC"))
	}
	l.drawText(c, l.panelTop+14*l.dot, strconv.AppendUint(text[:0], uint64(stamp.Number), 10))
}

// drawSquare moves a square to and fro, one dot a frame.
func (l *layout) drawSquare(c *canvas, number uint32) {
	steps := max(1, l.width/l.dot-3)
	step := int(number % uint32(2*steps))
	left, top := min(step, 2*steps-step)*l.dot, l.panelTop+l.dot
	c.whiten(left, top, left+3*l.dot, top+3*l.dot)
}

func (l *layout) drawText(c *canvas, top int, text []byte) {
	left := max(0, l.width-64*l.dot) / 2 &^ 3
	for i, char := range text {
		for dot := range 15 {
			if glyphs[char]>>(14-dot)&1 != 0 {
				x, y := left+(4*i+dot%3)*l.dot, top+dot/3*l.dot
				c.whiten(x, y, x+l.dot, y+l.dot)
			}
		}
	}
}
