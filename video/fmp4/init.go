package fmp4

import (
	"bytes"
	"fmt"

	"github.com/Eyevinn/mp4ff/avc"
	"github.com/Eyevinn/mp4ff/bits"
	"github.com/Eyevinn/mp4ff/hevc"
	"github.com/Eyevinn/mp4ff/mp4"
)

// MaxInitSize bounds an init segment.
const MaxInitSize = 256 << 10

// The tracks of an init segment that NewInit makes.
const (
	VideoTrackID   = 1
	AudioTrackID   = 2
	VideoTimescale = 90000
)

// Codec names a kind of track. A codec without a constant goes by its sample entry's name.
type Codec string

// The codecs that Reel records.
const (
	H264 Codec = "H.264"
	H265 Codec = "H.265"
	AAC  Codec = "AAC"
	Opus Codec = "Opus"
	FLAC Codec = "FLAC"
)

// Video is a video track's parameter sets, as NAL units without start codes.
type Video struct {
	Codec         Codec
	VPS, SPS, PPS [][]byte
}

// Track describes one track of an init segment.
type Track struct {
	ID, Timescale uint32
	Codec         Codec
	// CodecString is the codec as RFC 6381 writes it.
	CodecString string
	// Width and Height are zero except for video.
	Width, Height int
	// Audio is nil except for audio.
	Audio *Audio
	// Box is the track as it was parsed.
	Box *mp4.TrakBox

	defaults sampleDefaults
}

type sampleDefaults struct{ duration, size, flags uint32 }

// Init is a parsed init segment.
type Init struct {
	Tracks []Track
	stored []byte
}

// NewInit writes an ftyp and a moov for a video track and, unless audio is nil, an audio track.
func NewInit(video Video, audio *Audio) (encoded []byte, err error) {
	defer recoverAs(&err)
	init := mp4.CreateEmptyInit()
	if err := describeVideo(init.AddEmptyTrack(VideoTimescale, "video", "und"), video); err != nil {
		return nil, err
	}
	if audio != nil {
		init.AddEmptyTrack(audio.SampleRate, "audio", "und").Mdia.Minf.Stbl.Stsd.AddChild(audio.sampleEntry())
	}
	return encode(init.Moov)
}

// describeVideo writes avc1 or hvc1, the entries that Apple's players accept.
func describeVideo(trak *mp4.TrakBox, video Video) error {
	if video.Codec == H265 {
		return trak.SetHEVCDescriptor("hvc1", video.VPS, video.SPS, video.PPS, nil, true)
	}
	return trak.SetAVCDescriptor("avc1", video.SPS, video.PPS, true)
}

func encode(moov *mp4.MoovBox) ([]byte, error) {
	var encoded bytes.Buffer
	if err := mp4.NewFtyp("iso5", 0, []string{"iso5", "iso6", "mp41"}).Encode(&encoded); err != nil {
		return nil, err
	}
	err := moov.Encode(&encoded)
	return encoded.Bytes(), err
}

// recoverAs turns a panic into an error: mp4ff assumes that required boxes are present.
func recoverAs(err *error) {
	if problem := recover(); problem != nil {
		*err = fmt.Errorf("%w: incomplete codec description (%v)", ErrMalformed, problem)
	}
}

// ParseInit reads what SplitInit found, and does not keep it.
func ParseInit(stored []byte) (init *Init, err error) {
	defer recoverAs(&err)
	init = &Init{stored: bytes.Clone(stored)}
	moov, err := decodeMoov(init.stored)
	if err != nil {
		return nil, err
	}
	for _, trak := range moov.Traks {
		track := describe(trak)
		if trex, found := moov.Mvex.GetTrex(track.ID); found {
			track.defaults = sampleDefaults{trex.DefaultSampleDuration, trex.DefaultSampleSize, trex.DefaultSampleFlags}
		}
		if track.Timescale == 0 {
			return nil, fmt.Errorf("%w: track %d has no timescale", ErrMalformed, track.ID)
		}
		init.Tracks = append(init.Tracks, track)
	}
	return init, nil
}

func decodeMoov(stored []byte) (*mp4.MoovBox, error) {
	for at := 0; len(stored) <= MaxInitSize; {
		b, ok := boxAt(stored, at)
		if !ok {
			break
		}
		if at = b.end; !b.is("moov") {
			continue
		}
		decoded, err := mp4.DecodeBoxSR(0, bits.NewFixedSliceReader(stored[b.start:b.end]))
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrMalformed, err)
		}
		if moov := decoded.(*mp4.MoovBox); moov.Mvex != nil && len(moov.Traks) > 0 {
			return moov, nil
		}
	}
	return nil, fmt.Errorf("%w: no moov box of a fragmented file within %d bytes", ErrMalformed, MaxInitSize)
}

func describe(trak *mp4.TrakBox) Track {
	entry := trak.Mdia.Minf.Stbl.Stsd.Children[0]
	track := Track{ID: trak.Tkhd.TrackID, Timescale: trak.Mdia.Mdhd.Timescale, Codec: Codec(entry.Type()), CodecString: entry.Type(), Box: trak}
	switch entry := entry.(type) {
	case *mp4.AudioSampleEntryBox:
		track.Audio = ParseAudio(entry)
		track.Codec, track.CodecString = track.Audio.Codec, track.Audio.codecString()
	case *mp4.VisualSampleEntryBox:
		track.Width, track.Height = int(entry.Width), int(entry.Height)
		if config := entry.AvcC; config != nil {
			track.Codec, track.CodecString = H264, avc.CodecString(entry.Type(), &avc.SPS{
				Profile:              uint32(config.AVCProfileIndication),
				ProfileCompatibility: uint32(config.ProfileCompatibility),
				Level:                uint32(config.AVCLevelIndication),
			})
		} else if config := entry.HvcC; config != nil {
			track.Codec = H265
			for _, unit := range config.GetNalusForType(hevc.NALU_SPS) {
				if sps, err := hevc.ParseSPSNALUnit(unit); err == nil {
					track.CodecString = hevc.CodecString(entry.Type(), sps)
				}
			}
		}
	}
	return track
}

// Bytes is the init segment as it was stored.
func (i *Init) Bytes() []byte { return i.stored }

// Track finds a track, or returns nil.
func (i *Init) Track(id uint32) *Track {
	for n := 0; i != nil && n < len(i.Tracks); n++ {
		if i.Tracks[n].ID == id {
			return &i.Tracks[n]
		}
	}
	return nil
}

// Main is the first video track, or else the first track.
func (i *Init) Main() *Track {
	for n := range i.Tracks {
		if i.Tracks[n].Width > 0 {
			return &i.Tracks[n]
		}
	}
	return &i.Tracks[0]
}

// WithVideo writes the same init segment with other parameter sets in its main track.
func (i *Init) WithVideo(video Video) (encoded []byte, err error) {
	defer recoverAs(&err)
	moov, err := decodeMoov(i.stored)
	if err != nil {
		return nil, err
	}
	for _, trak := range moov.Traks {
		if trak.Tkhd.TrackID == i.Main().ID {
			*trak.Mdia.Minf.Stbl.Stsd = mp4.StsdBox{}
			err = describeVideo(trak, video)
		}
	}
	if err != nil {
		return nil, err
	}
	return encode(moov)
}
