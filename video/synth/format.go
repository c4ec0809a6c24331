// Package synth writes H.264 without an encoder: a blue screen for outages, and a test card for the
// simulated camera.
//
// Its pictures are mosaics of flat 4x4 cells. Such a picture is coded exactly by intra prediction and
// at most one DC coefficient a block, which needs only a corner of the standard's entropy tables and
// costs far less than PCM. Clause numbers refer to ITU-T H.264.
package synth

import (
	"cmp"
	"fmt"
)

// Profile is an H.264 profile_idc.
type Profile int

const (
	Baseline Profile = 66
	Main     Profile = 77
	High     Profile = 100
)

const (
	// MaxSide is the largest width or height, and MaxPixels the largest area: that of level 6.
	MaxSide   = 16384
	MaxPixels = 139264 * 256

	// At this quantiser a coefficient of 1 adds lumaStep to a 4x4 block, and flatStep to a whole
	// macroblock. chromaQPOffset makes it add flatStep to a macroblock's chroma as well.
	sliceQP        = 40
	chromaQPOffset = -4
	lumaStep       = 16
	flatStep       = 4

	counterBits = 16 // width of frame_num and pic_order_cnt_lsb
)

// Format is what the parameter sets say about a stream.
type Format struct {
	// Width and Height are in pixels, and even.
	Width, Height int
	// FPS is the declared frame rate; 0 declares none.
	FPS int
	// Profile defaults to Baseline, or to Main with BFrames.
	Profile Profile
	// BFrames allows pictures of kind Bidirectional, and makes decoders hold one picture back.
	BFrames bool
	// UnevenOrder makes the picture order count of a stream with BFrames rise in irregular steps.
	UnevenOrder bool
	// AlternatePPS selects a second PPS. A slice decodes wrongly with the one not meant for it.
	AlternatePPS bool
}

// Validate says why a stream cannot have this format.
func (f Format) Validate() error {
	switch {
	case f.Width < 2 || f.Height < 2 || f.Width%2 != 0 || f.Height%2 != 0:
		return fmt.Errorf("picture size %dx%d: width and height must be even and at least 2", f.Width, f.Height)
	case f.Width > MaxSide || f.Height > MaxSide || f.columns()*f.rows()*256 > MaxPixels:
		return fmt.Errorf("picture size %dx%d is larger than H.264 allows", f.Width, f.Height)
	case f.FPS < 0 || f.FPS > 1000:
		return fmt.Errorf("frame rate %d is not between 0 and 1000", f.FPS)
	case f.profile() != Baseline && f.profile() != Main && f.profile() != High:
		return fmt.Errorf("profile %d is not Baseline, Main or High", f.Profile)
	case f.BFrames && f.Profile == Baseline:
		return fmt.Errorf("profile %d (Baseline) has no B-frames", f.Profile)
	}
	return nil
}

func (f Format) columns() int { return (f.Width + 15) / 16 }
func (f Format) rows() int    { return (f.Height + 15) / 16 }

func (f Format) profile() Profile {
	if f.BFrames {
		return cmp.Or(f.Profile, Main)
	}
	return cmp.Or(f.Profile, Baseline)
}

// level is the lowest of the common levels (table A-1) that holds this size and rate.
func (f Format) level() int {
	size, side := f.columns()*f.rows(), max(f.columns(), f.rows())
	for _, l := range []struct{ idc, size, rate int }{
		{30, 1620, 40500}, {31, 3600, 108000}, {40, 8192, 245760}, {42, 8704, 522240},
		{50, 22080, 589824}, {51, 36864, 983040}, {52, 36864, 2073600}, {60, 139264, 4177920},
	} {
		if size <= l.size && side*side <= 8*l.size && size*cmp.Or(f.FPS, 30) <= l.rate {
			return l.idc
		}
	}
	return 62
}

func (f Format) reorderDepth() int {
	if f.BFrames {
		return 1
	}
	return 0
}

// orderCount is the picture order count of the nth picture shown after a key frame.
func (f Format) orderCount(n int) int {
	if f.UnevenOrder {
		return 5*n + n*n%5
	}
	return 2 * n
}

func (f Format) initialQP() int {
	if f.AlternatePPS {
		return 32
	}
	return 26
}

// SPS is the sequence parameter set of a valid format, without a start code (clause 7.3.2.1.1).
func (f Format) SPS() []byte {
	var w nalWriter
	w.u(8, 0x67)
	w.u(8, int(f.profile()))
	w.flag(f.profile() == Baseline) // constraint_set0_flag
	w.flag(f.profile() != High)     // constraint_set1_flag
	w.u(6, 0)
	w.u(8, f.level())
	w.ue(0) // seq_parameter_set_id
	if f.profile() == High {
		w.ue(1)   // 4:2:0
		w.ue(0)   // 8-bit luma
		w.ue(0)   // 8-bit chroma
		w.u(2, 0) // no transform bypass, no scaling matrix
	}
	w.ue(counterBits - 4)
	if f.BFrames {
		w.ue(0) // pic_order_cnt_type: slices state their order
		w.ue(counterBits - 4)
	} else {
		w.ue(2) // pic_order_cnt_type: shown in decoding order
	}
	w.ue(1 + f.reorderDepth()) // max_num_ref_frames
	w.flag(false)              // gaps_in_frame_num_value_allowed_flag
	w.ue(f.columns() - 1)
	w.ue(f.rows() - 1)
	w.flag(true) // frame_mbs_only_flag
	w.flag(true) // direct_8x8_inference_flag
	right, bottom := f.columns()*16-f.Width, f.rows()*16-f.Height
	w.flag(right+bottom > 0)
	if right+bottom > 0 {
		w.ue(0)
		w.ue(right / 2)
		w.ue(0)
		w.ue(bottom / 2)
	}
	w.flag(true)
	f.writeVUI(&w)
	return w.finish()
}

// writeVUI follows clause E.1.1. Without its bitstream restriction, browsers hold pictures back in
// case they need reordering.
func (f Format) writeVUI(w *nalWriter) {
	w.flag(true) // aspect_ratio_info_present_flag
	w.u(8, 1)    // square pixels
	w.flag(false)
	w.flag(true)      // video_signal_type_present_flag
	w.u(3, 5)         // unspecified source
	w.flag(false)     // limited range
	w.flag(true)      // colour_description_present_flag
	w.u(24, 0x010101) // BT.709 primaries, transfer and matrix
	w.flag(false)
	w.flag(f.FPS > 0) // timing_info_present_flag
	if f.FPS > 0 {
		w.u(32, 1)
		w.u(32, 2*f.FPS)
		w.flag(false) // fixed_frame_rate_flag
	}
	w.u(3, 0)    // no HRD parameters, no picture structure
	w.flag(true) // bitstream_restriction_flag
	w.flag(true) // motion_vectors_over_pic_boundaries_flag
	w.ue(0)      // any number of bytes a picture
	w.ue(0)      // any number of bits a macroblock
	w.ue(9)      // log2_max_mv_length_horizontal
	w.ue(9)      // log2_max_mv_length_vertical
	w.ue(f.reorderDepth())
	w.ue(1 + f.reorderDepth()) // max_dec_frame_buffering
}

// PPS is the picture parameter set, without a start code (clause 7.3.2.2).
func (f Format) PPS() []byte {
	var w nalWriter
	w.u(8, 0x68)
	w.ue(0)   // pic_parameter_set_id
	w.ue(0)   // seq_parameter_set_id
	w.u(2, 0) // CAVLC, no field order
	w.ue(0)   // one slice group
	w.ue(0)   // one reference in list 0
	w.ue(0)   // one reference in list 1
	w.u(3, 0) // no weighted prediction
	w.se(f.initialQP() - 26)
	w.se(0) // pic_init_qs_minus26
	w.se(chromaQPOffset)
	w.flag(true) // deblocking_filter_control_present_flag
	w.u(2, 0)    // unconstrained intra prediction, no redundant pictures
	return w.finish()
}
