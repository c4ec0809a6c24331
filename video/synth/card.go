package synth

import "bytes"

// Card encodes the test card: from the top, the strip that ReadFrameNumber reads, colour bars, a
// moving square, the capture time in UTC and the frame number. It is not safe for concurrent use.
type Card struct {
	format Format
	layout layout

	current, newest, older *canvas // the picture being coded and its references
	frameNum               int
	keyNumber              uint32
}

// NewCard makes a test card. Below 320x180 the text is cut off; the strip is readable down to 160x90.
func NewCard(f Format, showClock bool) (*Card, error) {
	if err := f.Validate(); err != nil {
		return nil, err
	}
	return &Card{
		format: f, layout: newLayout(f, showClock),
		current: newCanvas(f, black), newest: newCanvas(f, black), older: newCanvas(f, black),
	}, nil
}

// AppendPicture appends the slice NAL unit of the picture that shows stamp. Calls come in decoding
// order, and stamp.Number rises in display order. Bidirectional needs Format.BFrames.
func (c *Card) AppendPicture(buf []byte, kind Kind, stamp Stamp) []byte {
	c.layout.draw(c.current, stamp)
	if kind == Key {
		c.frameNum, c.keyNumber = 0, stamp.Number
	}
	h := sliceHeader{kind: kind, frameNum: c.frameNum, order: int(stamp.Number - c.keyNumber), keyID: int(stamp.Number & 0xffff)}
	if kind == Bidirectional {
		return appendSlice(buf, c.format, h, c.current, c.older, c.newest)
	}
	buf = appendSlice(buf, c.format, h, c.current, c.newest)
	c.current, c.newest, c.older = c.older, c.current, c.newest
	c.frameNum++
	return buf
}

// MinFiller is the size of the smallest filler NAL unit.
const MinFiller = 2

// AppendFiller appends a filler NAL unit of size bytes, at least MinFiller. It belongs after a slice.
func AppendFiller(buf []byte, size int) []byte {
	buf = append(buf, 0x0c)
	for size -= MinFiller; size > 0; size -= len(fillerBytes) {
		buf = append(buf, fillerBytes[:min(size, len(fillerBytes))]...)
	}
	return append(buf, 0x80)
}

var fillerBytes = bytes.Repeat([]byte{0xff}, 4096)
