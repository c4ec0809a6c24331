package fmp4

import (
	"fmt"
	"math"

	"github.com/Eyevinn/mp4ff/mp4"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/mpeg4audio"
)

// Audio describes an audio track.
type Audio struct {
	Codec      Codec
	SampleRate uint32
	Channels   int
	// Config is AAC's AudioSpecificConfig.
	Config []byte
}

func (a *Audio) sampleEntry() mp4.Box {
	name := "mp4a"
	var config mp4.Box
	switch a.Codec {
	case Opus:
		name, config = "Opus", &mp4.DopsBox{OutputChannelCount: byte(a.Channels), InputSampleRate: a.SampleRate}
	case FLAC:
		info := flacStreamInfo(a.SampleRate, a.Channels)
		name, config = "fLaC", &mp4.DfLaBox{MetadataBlocks: []mp4.FLACMetadataBlock{
			{LastMetadataBlockFlag: true, Length: uint32(len(info)), BlockData: info},
		}}
	default:
		config = mp4.CreateEsdsBox(a.Config)
	}
	rate := a.SampleRate
	for rate > math.MaxUint16 {
		rate /= 2
	}
	return mp4.CreateAudioSampleEntryBox(name, uint16(a.Channels), 16, uint16(rate), config)
}

// ParseAudio describes a sample entry.
func ParseAudio(entry *mp4.AudioSampleEntryBox) *Audio {
	audio := &Audio{Codec: Codec(entry.Type()), SampleRate: uint32(entry.SampleRate), Channels: int(entry.ChannelCount)}
	switch {
	case entry.Dops != nil:
		audio.Codec = Opus
	case entry.DfLa != nil:
		audio.Codec = FLAC
	case entry.Esds != nil && entry.Esds.DecConfigDescriptor.DecSpecificInfo != nil:
		audio.Codec, audio.Config = AAC, entry.Esds.DecConfigDescriptor.DecSpecificInfo.DecConfig
	}
	return audio
}

func (a *Audio) codecString() string {
	switch {
	case a.Codec == AAC && len(a.Config) > 0:
		return fmt.Sprintf("mp4a.40.%d", a.Config[0]>>3)
	case a.Codec == Opus:
		return "opus"
	case a.Codec == FLAC:
		return "flac"
	}
	return string(a.Codec)
}

// Silence returns one silent packet and its duration in a timescale. The packet
// is nil for a format that cannot be generated.
func (a *Audio) Silence(timescale uint32) (packet []byte, duration uint32) {
	if a.Channels < 1 || a.Channels > 2 {
		return nil, 0
	}
	var samples, rate uint64
	switch a.Codec {
	case Opus:
		packet, samples, rate = []byte{0xf8, 0xff, 0xfe}, 960, 48000 // a CELT frame with its silence flag
	case FLAC:
		samples, rate = uint64(max(a.SampleRate/50, MinFLACBlock)), uint64(a.SampleRate)
		packet = AppendFLACFrame(nil, make([]byte, 2*int(samples)*a.Channels), a.Channels)
	case AAC:
		var config mpeg4audio.AudioSpecificConfig
		if config.Unmarshal(a.Config) != nil || config.Type != mpeg4audio.ObjectTypeAACLC || config.ChannelCount > 2 {
			return nil, 0
		}
		// One channel element, or a pair, with no scale factor bands; then the end element.
		if packet, samples, rate = []byte{0, 0, 0, 0x07}, 1024, uint64(config.SampleRate); config.ChannelCount == 2 {
			packet = []byte{0x20, 0, 0, 0, 0, 0, 0x0e}
		}
		if config.FrameLengthFlag {
			samples = 960
		}
	}
	if rate == 0 || samples*uint64(timescale) < rate {
		return nil, 0
	}
	return packet, uint32(samples * uint64(timescale) / rate)
}
