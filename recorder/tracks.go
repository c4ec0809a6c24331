package recorder

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"reel/recorder/rtsp"
	"reel/recorder/sound"
	"reel/video/fmp4"
)

var videoCodecs = map[string]fmp4.Codec{"H264": fmp4.H264, "H265": fmp4.H265, "HEVC": fmp4.H265}

// chooseVideo ignores the direction, which some cameras state backwards.
func chooseVideo(tracks []rtsp.Track) (rtsp.Track, fmp4.Codec, error) {
	var offered []string
	for _, track := range tracks {
		if codec, known := videoCodecs[track.Encoding]; known {
			track.ClockRate = cmp.Or(track.ClockRate, fmp4.VideoTimescale)
			return track, codec, nil
		}
		offered = append(offered, fmt.Sprintf("%.20s %.20s", track.Media, track.Encoding))
	}
	return rtsp.Track{}, "", fmt.Errorf("%w: it offers no H.264 or H.265 video (only: %s); change its encoding or the path",
		rtsp.ErrRefused, cmp.Or(strings.Join(offered, ", "), "nothing"))
}

// chooseAudio takes a send-only track for a loudspeaker, unless the video is marked so too.
func chooseAudio(tracks []rtsp.Track, video rtsp.Track) (rtsp.Track, *sound.Decoder, error) {
	problem := errors.New("the camera offers none")
	for _, track := range tracks {
		if track.Media == "audio" && (!track.SendOnly || video.SendOnly) {
			decoder, err := sound.NewDecoder(track)
			if err == nil {
				return track, decoder, nil
			}
			problem = err
		}
	}
	return rtsp.Track{}, nil, problem
}
