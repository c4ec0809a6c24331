package export

import (
	"context"
	"errors"
	"io"

	"reel/video/fmp4"
)

// Stored fragments are gathered into ones of about this size.
const streamFragmentSize = 512 << 10

// Stream writes all of a source as one fragmented MP4 file, as it reads. A change
// of picture size travels in the key frames' own parameter sets.
func Stream(ctx context.Context, to io.Writer, source *Source) error {
	var g gatherer
	for {
		fragment, err := source.Next(ctx)
		if errors.Is(err, io.EOF) {
			return g.flush(to)
		}
		if err != nil {
			return err
		}
		if g.runs == nil {
			g.start(fragment.Init)
		}
		g.correctDurations(fragment.Samples)
		if g.size > 0 && fragment.Key() || g.size >= streamFragmentSize {
			if err := g.flush(to); err != nil {
				return err
			}
		}
		g.add(fragment)
	}
}

type gatherer struct {
	runs []fmp4.TrackRun
	// last is the decode time of each run's last sample.
	last     []int64
	size     int
	sequence uint32
	out      []byte
}

func (g *gatherer) start(init *fmp4.Init) {
	g.out, g.last = append(g.out, init.Bytes()...), make([]int64, len(init.Tracks))
	for _, track := range init.Tracks {
		g.runs = append(g.runs, fmp4.TrackRun{TrackID: track.ID})
	}
}

// correctDurations makes each track's last sample last until its next one.
func (g *gatherer) correctDurations(next []fmp4.Located) {
	for i := range g.runs {
		run := &g.runs[i]
		for n := 0; n < len(next) && len(run.Samples) > 0; n++ {
			if next[n].TrackID == run.TrackID {
				run.Samples[len(run.Samples)-1].Duration = uint32(next[n].DecodeTime - g.last[i])
				break
			}
		}
	}
}

func (g *gatherer) add(fragment *Fragment) {
	for n := range fragment.Samples {
		sample := &fragment.Samples[n]
		g.correctDurations(fragment.Samples[n : n+1])
		for i := range g.runs {
			// Sound from before the first picture has no place on the timeline.
			if run := &g.runs[i]; run.TrackID == sample.TrackID && sample.DecodeTime >= 0 {
				if g.last[i] = sample.DecodeTime; len(run.Samples) == 0 {
					run.DecodeTime = sample.DecodeTime
				}
				run.Samples, run.Data = append(run.Samples, sample.Sample), append(run.Data, fragment.Bytes(sample)...)
				g.size += int(sample.Size) + 1
			}
		}
	}
}

func (g *gatherer) flush(to io.Writer) error {
	var filled []fmp4.TrackRun
	for i, run := range g.runs {
		if len(run.Samples) > 0 {
			filled = append(filled, run)
		}
		g.runs[i].Samples, g.runs[i].Data = run.Samples[:0], run.Data[:0]
	}
	g.sequence++
	g.out = fmp4.AppendFragment(g.out, g.sequence, filled)
	_, err := to.Write(g.out)
	g.out, g.size = g.out[:0], 0
	return err
}
