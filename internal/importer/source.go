package importer

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"github.com/Eyevinn/mp4ff/mp4"

	"reel/video"
	"reel/video/fmp4"
	"reel/video/mp4file"
)

// source is an open file, and the tracks of it that can be recorded.
type source struct {
	*mp4file.File
	handle         *os.File
	picture, sound *mp4file.Track
	audio          *fmp4.Audio
	// notes say what is left out.
	notes []string
}

func openSource(path string) (*source, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not an ordinary file")
	}
	if err != nil {
		return nil, err
	}
	s := &source{}
	if s.handle, err = os.Open(path); err != nil {
		return nil, err
	}
	if s.File, err = mp4file.Open(s.handle, info.Size()); err == nil {
		err = s.chooseTracks()
	}
	if err != nil {
		return nil, errors.Join(err, s.handle.Close())
	}
	return s, nil
}

func (s *source) chooseTracks() error {
	var refused []string
	for _, track := range s.Tracks {
		_, usable := fmp4.ParseVideo(track.Entry)
		switch audio := recordableAudio(track); {
		case usable && s.picture == nil:
			s.picture = track
		case audio != nil && s.sound == nil:
			s.sound, s.audio = track, audio
		case track.Kind == "vide" || track.Kind == "soun":
			refused = append(refused, fmt.Sprintf("%q", track.Entry.Type()))
		}
	}
	if s.picture == nil {
		return fmt.Errorf("%w: it has no H.264 or H.265 video (its other tracks: %v)", video.ErrUnsupported, refused)
	}
	for _, codec := range refused {
		s.notes = append(s.notes, "its "+codec+" track is left out: a recording holds one H.264 or H.265 track, and one of AAC, Opus or 16-bit FLAC")
	}
	return nil
}

func recordableAudio(track *mp4file.Track) (audio *fmp4.Audio) {
	entry, _ := track.Entry.(*mp4.AudioSampleEntryBox)
	if entry == nil || entry.Sinf != nil || entry.Esds != nil && entry.Esds.DecConfigDescriptor == nil {
		return nil
	}
	switch audio = fmp4.ParseAudio(entry); {
	case audio.Codec == fmp4.AAC && len(audio.Config) >= 2:
		if audio.SampleRate == 0 {
			audio.SampleRate = track.Timescale
		}
	case audio.Codec == fmp4.Opus && entry.Dops.ChannelMappingFamily == 0:
		audio.SampleRate = 48000
	case audio.Codec == fmp4.FLAC && audio.SampleRate > 0 && fitsOurFLAC(entry.DfLa):
	default:
		return nil
	}
	return audio
}

// fitsOurFLAC checks STREAMINFO against the one that a recording declares.
func fitsOurFLAC(box *mp4.DfLaBox) bool {
	if len(box.MetadataBlocks) == 0 || len(box.MetadataBlocks[0].BlockData) < 18 {
		return false
	}
	info := box.MetadataBlocks[0].BlockData
	return binary.BigEndian.Uint16(info[2:]) <= fmp4.MaxFLACBlock && binary.BigEndian.Uint64(info[10:])>>36&0x1f == 15
}

// extent counts the samples that a file had at one time. A fragmented file may grow.
type extent struct {
	Pictures int64 `json:"pictures"`
	Sounds   int64 `json:"sounds"`
}

var wholeFile = extent{math.MaxInt64, math.MaxInt64}

// survey is what is known of a file before any of it is imported.
type survey struct {
	path    string
	created time.Time
	bytes   int64
	extent  extent
	// digest is a hash of the sample tables and of some pictures, so it outlasts renaming and copying.
	digest []byte
	// identity is the digest, or for a fragmented file a hash of what growing leaves alone.
	identity []byte
	notes    []string
}

// surveyFile checks every table up to a limit, and reads few samples.
func surveyFile(path string, limit extent) (survey, error) {
	s, err := openSource(path)
	if err != nil {
		return survey{}, err
	}
	defer s.handle.Close()
	found, digest := survey{path: path, created: s.Created}, sha256.New()
	fmt.Fprint(digest, s.Created.Unix())
	found.extent.Pictures, err = s.surveyTrack(s.picture, limit.Pictures, &found, digest)
	if err == nil && s.sound != nil {
		found.extent.Sounds, err = s.surveyTrack(s.sound, limit.Sounds, &found, digest)
	}
	if err != nil {
		return survey{}, err
	}
	// The first picture shows whether the parameter sets can be used.
	first := newConverter(s, 1, found.extent)
	if _, err := first.next(); errors.Is(err, io.EOF) {
		return survey{}, fmt.Errorf("%w: it has no key frame", video.ErrNoVideo)
	} else if err != nil {
		return survey{}, err
	}
	found.digest, found.notes = digest.Sum(nil), slices.Compact(s.notes)
	if found.identity = found.digest; s.Fragmented {
		opening := sha256.Sum256(append(fmt.Append(nil, s.Created.Unix()), first.sample...))
		found.identity = opening[:]
	}
	return found, nil
}

func (s *source) surveyTrack(track *mp4file.Track, limit int64, found *survey, digest hash.Hash) (count int64, err error) {
	const hashEvery = 1000
	var scratch []byte
	for samples := track.Samples(); count < limit; count++ {
		sample, err := samples.Next()
		if s.Ended(err) {
			if !errors.Is(err, io.EOF) {
				s.notes = append(s.notes, "it is cut short, so it is imported up to the cut")
			}
			break
		}
		scratch = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(scratch[:0], sample.Size), sample.Duration)
		if err == nil && count%hashEvery == 0 {
			scratch, err = s.Read(scratch, &sample)
		}
		if err != nil {
			return 0, err
		}
		digest.Write(scratch)
		found.bytes += int64(sample.Size)
	}
	return count, nil
}
