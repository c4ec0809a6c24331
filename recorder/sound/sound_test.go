package sound

import (
	"testing"

	"github.com/stretchr/testify/require"

	"reel/recorder/rtpread"
	"reel/recorder/rtsp"
)

func TestUnusableTracksSayWhy(t *testing.T) {
	for want, track := range map[string]rtsp.Track{
		"cannot play G726-32": {Encoding: "G726-32", ClockRate: 8000, Channels: 1},
		"no usable config":    {Encoding: "MPEG4-GENERIC", ClockRate: 48000, Channels: 2},
		"6 channels":          {Encoding: "L16", ClockRate: 48000, Channels: 6},
		"at 0 Hz":             {Encoding: "PCMA", Channels: 1},
	} {
		_, err := NewDecoder(track)
		require.ErrorContains(t, err, want)
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add(uint8(0), "1190", "13", []byte("\x00\x10\x00\x10ab"))
	f.Add(uint8(1), "", "", []byte("\xf8\xff\xfe"))
	f.Add(uint8(2), "", "", make([]byte, 160))
	f.Fuzz(func(t *testing.T, kind uint8, config, sizeLength string, payload []byte) {
		decoder, err := NewDecoder(rtsp.Track{
			Encoding: []string{"MPEG4-GENERIC", "OPUS", "PCMA", "L16"}[kind%4], ClockRate: 48000, Channels: int(kind / 4 % 3),
			Parameters: map[string]string{"config": config, "sizelength": sizeLength},
		})
		for i := 0; err == nil && i < 3; i++ {
			decoder.Push(&rtpread.Packet{Marker: i != 1, Sequence: uint16(i), Payload: payload}, func(_, duration uint32, _ []byte) {
				require.Positive(t, duration)
			})
		}
	})
}
