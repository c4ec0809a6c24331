package picture

import (
	"bytes"
	"encoding/base64"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/Eyevinn/mp4ff/avc"
	"github.com/Eyevinn/mp4ff/hevc"

	"reel/video/fmp4"
)

const (
	// MaxReorder is the most pictures that the codecs let precede one in decoding and follow it on screen.
	MaxReorder = 16

	maxSetSize = 2 << 10
	maxPPS     = 64
)

// Format is a complete, usable group of parameter sets. It never changes.
type Format struct {
	fmp4.Video
	// Sets holds them as a sample does, each behind its length.
	Sets []byte
	sequence
}

// sequence is what an SPS says.
type sequence struct {
	Width, Height int
	// Reorder is the declared depth of picture reordering, or zero.
	Reorder    int
	interlaced bool
}

// parameterSets collects what the SDP and the stream give. The stream's replace the SDP's.
type parameterSets struct {
	codec    fmp4.Codec
	vps, sps []byte
	sequence sequence
	pps      map[uint32][]byte
	// ppsOutdated is set until a PPS arrives that belongs with the present SPS.
	ppsOutdated bool

	changed bool
	format  *Format
}

func (p *parameterSets) addFromSDP(parameters map[string]string) {
	syntax := syntaxes[p.codec]
	for _, name := range []string{"sprop-parameter-sets", "sprop-vps", "sprop-sps", "sprop-pps"} {
		for text := range strings.SplitSeq(parameters[name], ",") {
			decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "= "))
			if err != nil {
				continue
			}
			for unit := range unitsIn(decoded) {
				if len(unit) > syntax.headerSize {
					p.add(syntax.inspect(unit), unit)
				}
			}
		}
	}
	p.ppsOutdated = true
}

// add reports whether the set can be used.
func (p *parameterSets) add(info unitInfo, unit []byte) bool {
	if unit = bytes.TrimRight(unit, "\x00"); len(unit) > maxSetSize {
		return false
	}
	switch {
	case info.role == roleVPS && !bytes.Equal(unit, p.vps):
		p.vps, p.changed = bytes.Clone(unit), true
	case info.role == roleSPS && !bytes.Equal(unit, p.sps):
		sequence, err := parseSPS(p.codec, unit)
		if err != nil {
			return false
		}
		p.sps, p.sequence, p.changed, p.ppsOutdated = bytes.Clone(unit), sequence, true, true
	case info.role == rolePPS:
		if p.ppsOutdated || len(p.pps) > maxPPS {
			p.pps, p.ppsOutdated = map[uint32][]byte{}, false
		}
		if !bytes.Equal(unit, p.pps[info.id]) {
			p.pps[info.id], p.changed = bytes.Clone(unit), true
		}
	}
	return true
}

// current is nil while the sets are incomplete. It is the same pointer for as long as their content is.
func (p *parameterSets) current() *Format {
	if !p.changed || p.sps == nil || len(p.pps) == 0 || p.codec == fmp4.H265 && p.vps == nil {
		return p.format
	}
	p.changed = false
	format := &Format{Video: fmp4.Video{Codec: p.codec, SPS: [][]byte{p.sps}}, sequence: p.sequence}
	if p.vps != nil {
		format.VPS = [][]byte{p.vps}
	}
	for _, id := range slices.Sorted(maps.Keys(p.pps)) {
		format.PPS = append(format.PPS, p.pps[id])
	}
	format.Sets = fmp4.JoinUnits(nil, format.Units()...)
	if p.format != nil && bytes.Equal(format.Sets, p.format.Sets) {
		return p.format
	}
	if _, err := fmp4.NewInit(format.Video, nil); err == nil {
		p.format = format
	}
	return p.format
}

var errUnusableSPS = errors.New("unusable SPS")

func parseSPS(codec fmp4.Codec, unit []byte) (s sequence, err error) {
	const largestSide = 1 << 14
	defer func() {
		if recover() != nil || err == nil && (min(s.Width, s.Height) <= 0 || max(s.Width, s.Height) > largestSide) {
			err = errUnusableSPS
		}
		s.Reorder = min(max(s.Reorder, 0), MaxReorder)
	}()
	if codec == fmp4.H265 {
		sps, err := hevc.ParseSPSNALUnit(unit)
		if err != nil {
			return s, err
		}
		width, height := sps.ImageSize()
		for _, layer := range sps.SubLayeringOrderingInfos {
			s.Reorder = int(layer.MaxNumReorderPics)
		}
		s.Width, s.Height = int(width), int(height)
		return s, nil
	}
	sps, err := avc.ParseSPSNALUnit(unit, true)
	if err != nil { // cameras cut the optional part short
		if sps, err = avc.ParseSPSNALUnit(unit, false); err != nil {
			return s, err
		}
	}
	if sps.VUI != nil {
		s.Reorder = int(sps.VUI.MaxNumReorderFrames)
	}
	s.Width, s.Height, s.interlaced = int(sps.Width), int(sps.Height), !sps.FrameMbsOnlyFlag
	return s, nil
}
