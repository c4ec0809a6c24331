package synth

// Kind says what a picture needs in order to be decoded.
type Kind int

const (
	// Key is an IDR picture, which needs nothing.
	Key Kind = iota
	// Predicted needs the latest Key or Predicted picture.
	Predicted
	// Bidirectional needs the latest two, and is shown between them. Nothing needs it.
	Bidirectional
)

var sliceSyntax = [...]struct{ nalHeader, sliceType, firstIntraType int }{
	Key:           {0x65, 7, 0},
	Predicted:     {0x41, 5, 5},
	Bidirectional: {0x01, 6, 23},
}

type sliceHeader struct {
	kind     Kind
	frameNum int // reference pictures since the key frame
	order    int // pictures shown since the key frame
	keyID    int // differs between successive key frames
}

// write follows clause 7.3.3. A picture is one slice.
func (h sliceHeader) write(w *nalWriter, f Format) {
	w.u(8, sliceSyntax[h.kind].nalHeader)
	w.ue(0) // first_mb_in_slice
	w.ue(sliceSyntax[h.kind].sliceType)
	w.ue(0) // pic_parameter_set_id
	w.u(counterBits, h.frameNum)
	if h.kind == Key {
		w.ue(h.keyID)
	}
	if f.BFrames {
		w.u(counterBits, f.orderCount(h.order))
	}
	switch h.kind {
	case Key:
		w.u(2, 0) // earlier pictures are still shown; a short-term reference
	case Predicted:
		w.u(3, 0) // default list length and order; sliding-window marking
	case Bidirectional:
		w.flag(true) // direct_spatial_mv_pred_flag
		w.u(3, 0)    // default list lengths and orders
	}
	w.se(sliceQP - f.initialQP())
	w.ue(1) // no deblocking, which would blur the cells
}

// appendSlice codes picture. Macroblocks that are the same in all its references are skipped, and the
// rest are intra coded, so every motion vector is zero.
func appendSlice(buf []byte, f Format, h sliceHeader, picture *canvas, references ...*canvas) []byte {
	c := intraCoder{w: nalWriter{buf: buf}, picture: picture, firstType: sliceSyntax[h.kind].firstIntraType}
	h.write(&c.w, f)
	skipped := 0
	for i := range picture.blocks {
		if h.kind != Key {
			if b := &picture.blocks[i]; *b == references[0].blocks[i] && *b == references[len(references)-1].blocks[i] {
				skipped++
				continue
			}
			c.w.ue(skipped)
			skipped = 0
		}
		c.macroblock(i%picture.columns, i/picture.columns)
	}
	if skipped > 0 {
		c.w.ue(skipped)
	}
	return c.w.finish()
}
