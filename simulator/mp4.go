package simulator

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/Eyevinn/mp4ff/mp4"

	"reel/video/fmp4"
	"reel/video/mp4file"
)

// maxClipSize bounds a clip, which is held in memory.
const maxClipSize = 1 << 30

type mp4Track struct {
	entry   mp4.Box
	samples []mp4Sample // in decoding order
}

type mp4Sample struct {
	time, duration time.Duration // of presentation
	sync           bool
	data           []byte
}

func loadClip(path string) (*clip, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxClipSize {
		return nil, errors.New("it must be a regular file of at most 1 GiB")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseClip(data)
}

func parseClip(data []byte) (*clip, error) {
	file, err := mp4file.Open(bytes.NewReader(data), int64(len(data)))
	var tracks []mp4Track
	for i := 0; err == nil && i < len(file.Tracks); i++ {
		track := mp4Track{entry: file.Tracks[i].Entry}
		track.samples, err = readSamples(file.Tracks[i], data)
		tracks = append(tracks, track)
	}
	if err != nil {
		return nil, fmt.Errorf("it is not a whole MP4 file: %w", err)
	}
	return newClip(tracks)
}

// readSamples points into data, which is the whole file.
func readSamples(track *mp4file.Track, data []byte) (samples []mp4Sample, err error) {
	scaled := func(ticks int64) time.Duration { return time.Duration(fmp4.Rescale(ticks, track.Timescale, 1e9)) }
	for cursor := track.Samples(); ; {
		s, err := cursor.Next()
		if errors.Is(err, io.EOF) {
			return samples, nil
		}
		if err != nil {
			return nil, err
		}
		samples = append(samples, mp4Sample{
			time: track.Delay + scaled(s.DecodeTime+int64(s.CompositionOffset)), duration: scaled(int64(s.Duration)),
			sync: s.Key, data: data[s.Offset:][:s.Size:s.Size],
		})
	}
}
