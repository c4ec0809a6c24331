package synth

// Blue is a still blue screen, in Constrained Baseline. It is safe for concurrent use, and callers
// must not change the bytes that it returns.
type Blue struct {
	format        Format
	sps, pps, key []byte
}

// NewBlue makes a blue screen of any even size.
func NewBlue(width, height int) (*Blue, error) {
	f := Format{Width: width, Height: height}
	if err := f.Validate(); err != nil {
		return nil, err
	}
	key := appendSlice(nil, f, sliceHeader{kind: Key}, newCanvas(f, blue))
	return &Blue{format: f, sps: f.SPS(), pps: f.PPS(), key: key}, nil
}

// SPS is the sequence parameter set, without a start code.
func (b *Blue) SPS() []byte { return b.sps }

// PPS is the picture parameter set, without a start code.
func (b *Blue) PPS() []byte { return b.pps }

// Picture is the slice NAL unit of picture n: an IDR for 0, and after that a repeat of the one before.
func (b *Blue) Picture(n int) []byte {
	if n == 0 {
		return b.key
	}
	var w nalWriter
	sliceHeader{kind: Predicted, frameNum: n}.write(&w, b.format)
	w.ue(b.format.columns() * b.format.rows()) // mb_skip_run
	return w.finish()
}
