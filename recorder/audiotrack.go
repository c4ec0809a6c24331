package recorder

import (
	"reel/index"
	"reel/recorder/timeline"
	"reel/video/fmp4"
)

const (
	// Sound may stray this far from the video before a packet is dropped or silence added.
	syncTolerance = 60 * timeline.Second / 1000
	// Sound that trails the video by more than this has stopped.
	audioPatience = timeline.Second
	// Bounds on the sound that waits for a picture to carry it.
	maxAudioLead  = 10 * timeline.Second
	maxAudioBytes = 512 << 10
)

// audioTrack gathers the sound that goes into the next picture's fragment. It
// leaves no holes, at which players hang: silence stands in for what is missing.
type audioTrack struct {
	format          *fmp4.Audio
	silence         []byte
	silenceDuration int64

	// start and next are in samples: the gathered sound covers that span.
	start, next int64
	samples     []fmp4.Sample
	data        []byte
	// flowing is set while real packets follow each other; absent while none come.
	flowing, absent bool
}

func (a *audioTrack) inSamples(ticks int64) int64 {
	return int64(index.Rescale(uint64(max(ticks, 0)), timeline.Second, uint64(a.format.SampleRate)))
}

// restart begins a run at a video time. A seamless one carries the sound on.
func (a *audioTrack) restart(format *fmp4.Audio, at int64, seamless bool) {
	if seamless && format == a.format {
		return
	}
	*a = audioTrack{format: format, samples: a.samples[:0], data: a.data[:0], absent: a.absent && format == a.format}
	if format != nil {
		silence, duration := format.Silence(format.SampleRate)
		a.silence, a.silenceDuration = silence, int64(duration)
		a.start, a.next = a.inSamples(at), a.inSamples(at)
	}
}

func (a *audioTrack) add(at int64, duration uint32, packet []byte, latestPicture int64) {
	if a.format == nil || at > latestPicture+maxAudioLead || len(a.data) > maxAudioBytes {
		return
	}
	a.absent = false
	tolerance := a.inSamples(syncTolerance)
	due := a.inSamples(at)
	if !a.flowing || due > a.next+tolerance {
		a.fill(due - a.silenceDuration/2)
	}
	if !a.flowing {
		tolerance = int64(duration) / 2
	}
	if due >= a.next-max(tolerance, a.silenceDuration/2) {
		a.append(packet, int64(duration))
		a.flowing = true
	}
}

func (a *audioTrack) fill(until int64) {
	for a.next < until && len(a.data) <= maxAudioBytes && len(a.samples) < 4096 {
		a.append(a.silence, a.silenceDuration)
		a.flowing = false
	}
}

func (a *audioTrack) append(packet []byte, duration int64) {
	a.samples = append(a.samples, fmp4.Sample{Duration: uint32(duration), Size: uint32(len(packet)), Key: true})
	a.data, a.next = append(a.data, packet...), a.next+duration
}

// take returns the sound to go with a picture, valid until the next call of any method.
func (a *audioTrack) take(picture int64) fmp4.TrackRun {
	if a.format == nil {
		return fmp4.TrackRun{}
	}
	if a.absent = a.absent || a.next < a.inSamples(picture-audioPatience); a.absent {
		a.fill(a.inSamples(picture))
	}
	run := fmp4.TrackRun{TrackID: fmp4.AudioTrackID, DecodeTime: a.start, Samples: a.samples, Data: a.data}
	a.start, a.samples, a.data = a.next, a.samples[:0], a.data[:0]
	return run
}
