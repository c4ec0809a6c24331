package synth

import "math/bits"

// nalWriter appends one NAL unit to buf, escaping byte runs that would look like a start code.
type nalWriter struct {
	buf     []byte
	pending uint64
	count   int // bits in pending, under 8 between calls
	zeros   int // zero bytes just written
}

// u writes the low n bits of v, for n up to 48.
func (w *nalWriter) u(n, v int) {
	w.pending = w.pending<<n | uint64(v)&(1<<n-1)
	for w.count += n; w.count >= 8; w.count -= 8 {
		b := byte(w.pending >> (w.count - 8))
		if w.zeros == 2 && b <= 3 {
			w.buf = append(w.buf, 3)
			w.zeros = 0
		}
		w.buf = append(w.buf, b)
		if w.zeros++; b != 0 {
			w.zeros = 0
		}
	}
}

func (w *nalWriter) flag(set bool) {
	if set {
		w.u(1, 1)
	} else {
		w.u(1, 0)
	}
}

// ue writes an unsigned Exp-Golomb code.
func (w *nalWriter) ue(v int) {
	w.u(2*bits.Len(uint(v+1))-1, v+1)
}

// se writes a signed Exp-Golomb code.
func (w *nalWriter) se(v int) {
	if v > 0 {
		w.ue(2*v - 1)
	} else {
		w.ue(-2 * v)
	}
}

func (w *nalWriter) bytes(p []byte) {
	for _, b := range p {
		w.u(8, int(b))
	}
}

// finish writes rbsp_trailing_bits and returns the buffer.
func (w *nalWriter) finish() []byte {
	w.u(1, 1)
	w.u(-w.count&7, 0)
	return w.buf
}
