package simulator

import (
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/Eyevinn/mp4ff/bits"
	"github.com/Eyevinn/mp4ff/mp4"
)

// maxClipSize bounds a clip, which is held in memory.
const maxClipSize = 1 << 30

type mp4Track struct {
	entries *mp4.StsdBox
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

func parseClip(data []byte) (c *clip, err error) {
	// mp4ff's accessors panic on missing boxes and on tables that disagree.
	defer func() {
		if cause := recover(); cause != nil {
			c, err = nil, fmt.Errorf("the MP4 file is damaged: %v", cause)
		}
	}()
	file, err := mp4.DecodeFileSR(bits.NewFixedSliceReader(data))
	if err != nil {
		return nil, fmt.Errorf("it is not a whole MP4 file: %w", err)
	}
	if file.Moov == nil {
		return nil, errors.New("it is not a whole MP4 file: there is no moov box")
	}
	var tracks []mp4Track
	for _, trak := range file.Moov.Traks {
		fragments, err := fragmentSamples(file, trak)
		if err != nil {
			return nil, err
		}
		table, err := tableSamples(data[:len(data):len(data)], trak.Mdia.Minf.Stbl)
		if err != nil {
			return nil, err
		}
		tracks = append(tracks, newMP4Track(file.Moov, trak, append(table, fragments...)))
	}
	return newClip(tracks)
}

func newMP4Track(moov *mp4.MoovBox, trak *mp4.TrakBox, samples []mp4.FullSample) mp4Track {
	scale := trak.Mdia.Mdhd.Timescale
	// The edit list says where the track starts against the others.
	var shift time.Duration
	if trak.Edts != nil && len(trak.Edts.Elst) > 0 {
		for _, edit := range trak.Edts.Elst[0].Entries {
			if edit.MediaTime >= 0 {
				shift -= scaled(edit.MediaTime, scale)
				break
			}
			shift += scaled(int64(edit.SegmentDuration), moov.Mvhd.Timescale)
		}
	}
	track := mp4Track{entries: trak.Mdia.Minf.Stbl.Stsd}
	for _, s := range samples {
		track.samples = append(track.samples, mp4Sample{
			time: shift + scaled(int64(s.DecodeTime)+int64(s.CompositionTimeOffset), scale), duration: scaled(int64(s.Dur), scale),
			sync: !mp4.DecodeSampleFlags(s.Flags).SampleIsNonSync, data: s.Data,
		})
	}
	return track
}

// scaled is exact even for media times that count from 1970.
func scaled(ticks int64, timescale uint32) time.Duration {
	seconds, rest := ticks/int64(timescale), ticks%int64(timescale)
	return time.Duration(seconds)*time.Second + time.Duration(math.Round(float64(rest)*1e9/float64(timescale)))
}

func fragmentSamples(file *mp4.File, trak *mp4.TrakBox) ([]mp4.FullSample, error) {
	var all []mp4.FullSample
	for _, segment := range file.Segments {
		for _, fragment := range segment.Fragments {
			trex, ok := file.Moov.Mvex.GetTrex(trak.Tkhd.TrackID)
			if !ok {
				return nil, nil
			}
			samples, err := fragment.GetFullSamples(trex)
			if err != nil {
				return nil, fmt.Errorf("the MP4 file is damaged: %w", err)
			}
			all = append(all, samples...)
		}
	}
	return all, nil
}

func tableSamples(file []byte, table *mp4.StblBox) ([]mp4.FullSample, error) {
	count := table.Stsz.GetNrSamples()
	if int(count) > len(file) {
		return nil, errors.New("the MP4 file is damaged: it lists more samples than it has bytes")
	}
	var all []mp4.FullSample
	var offset, decodeTime uint64
	for number := uint32(1); number <= count; number++ {
		chunk, firstInChunk, err := table.Stsc.ChunkNrFromSampleNr(int(number))
		if err != nil {
			return nil, fmt.Errorf("the MP4 file is damaged: %w", err)
		}
		if firstInChunk == int(number) && table.Stco != nil {
			offset = uint64(table.Stco.ChunkOffset[chunk-1])
		} else if firstInChunk == int(number) {
			offset = table.Co64.ChunkOffset[chunk-1]
		}
		end := offset + uint64(table.Stsz.GetSampleSize(int(number)))
		s := mp4.FullSample{Sample: mp4.Sample{Dur: table.Stts.GetDur(number)}, DecodeTime: decodeTime, Data: file[offset:end]}
		if table.Ctts != nil {
			s.CompositionTimeOffset = table.Ctts.GetCompositionTimeOffset(number)
		}
		if table.Stss != nil && !table.Stss.IsSyncSample(number) {
			s.Flags = mp4.NonSyncSampleFlags
		}
		all, offset, decodeTime = append(all, s), end, decodeTime+uint64(s.Dur)
	}
	return all, nil
}
