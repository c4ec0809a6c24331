// Package importer appends MP4 files to a recording, in the form that the recorder
// stores. An import that is run again goes on where it stopped, however it stopped.
package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/time/rate"

	"reel/index"
	"reel/store"
	"reel/video"
	"reel/video/fmp4"
)

const (
	ledgerTable = "reel-imports"
	// Creation times are whole seconds, so consecutive files seem to overlap a little.
	overlapTolerance = 2 * time.Second
)

// Options may all be left zero.
type Options struct {
	// Start is the time of the first file, which the others follow without a gap.
	// If it is zero, each file goes at its own creation time.
	Start index.Time
	// StartText is Start as the user gave it, if that is relative and so differs from run to run.
	StartText string
	// BytesPerSecond limits writing.
	BytesPerSecond int64
	// Room fails while there is no space for more video.
	Room func() error
	// Progress is told the bytes of media that have been dealt with.
	Progress func(done, total int64)
	// Done is told of each file.
	Done func(Result)
}

// Result is what became of one file.
type Result struct {
	Path   string
	Covers video.Interval
	// Frames were added now; Present had been by an earlier, unfinished run.
	Frames, Present int
	// Notes say what was left out.
	Notes []string
}

type job struct {
	Options
	writer      *video.Writer
	ledger      ledger
	limiter     *rate.Limiter
	done, total int64
}

// Import appends files, and the files in folders. It writes nothing unless all of them can be read.
func Import(ctx context.Context, st store.Store, name store.Name, paths []string, options Options) (err error) {
	files, err := surveyAll(ctx, paths, options.Start == 0)
	if err != nil {
		return err
	}
	j := &job{Options: options, ledger: ledger{origin: options.StartText}}
	if j.ledger.origin == "" {
		j.ledger.origin = options.Start.String()
	}
	if options.BytesPerSecond > 0 {
		j.limiter = rate.NewLimiter(rate.Limit(options.BytesPerSecond), int(max(1, options.BytesPerSecond/20)))
	}
	if j.writer, err = video.OpenWriter(ctx, st, name, video.WriterOptions{Indexing: &video.CameraIndexing}); err != nil {
		return err
	}
	defer func() {
		closeCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
		defer cancel()
		err = errors.Join(err, j.writer.Close(closeCtx))
	}()
	if j.ledger.table, err = st.OpenTable(ctx, store.Name{Scope: name.Scope, Stream: ledgerTable}); err != nil {
		return err
	}
	if j.ledger.mark, err = markRecording(ctx, st, name); err != nil {
		return err
	}
	if j.ledger.reader, err = video.OpenReader(ctx, st, name); err != nil {
		return err
	}
	defer j.ledger.reader.Close()
	return j.importAll(ctx, files)
}

func (j *job) importAll(ctx context.Context, files []survey) error {
	for _, file := range files {
		j.total += file.bytes
	}
	next := j.Start
	for i := range files {
		file := &files[i]
		if j.Start == 0 {
			next = index.FromUTC(file.created)
		}
		result, err := j.importFile(ctx, file, next)
		if err != nil {
			return fmt.Errorf("%s: %w", file.path, err)
		}
		// A relative Start has moved on since an earlier run placed the first file.
		if i == 0 || result.Covers.End > next {
			next = result.Covers.End
		}
		if j.done += file.bytes; j.Done != nil {
			j.Done(result)
		}
	}
	return nil
}

func (j *job) importFile(ctx context.Context, file *survey, start index.Time) (Result, error) {
	p, begun, err := j.ledger.find(ctx, file)
	if err == nil && !begun {
		p, err = j.place(start)
	}
	p.include(file)
	result := Result{Path: file.path, Covers: video.Interval{Begin: p.Start, End: p.End}, Notes: file.notes}
	if err != nil || p.End != 0 {
		return result, err
	}
	s, err := openSource(file.path)
	if err != nil {
		return result, err
	}
	defer s.handle.Close()
	if err := j.copyFrames(ctx, file, newConverter(s, p.Start, p.Extents...), &p, &result); err != nil {
		return result, err
	}
	if err := errors.Join(j.writer.EndRun(ctx), j.writer.Sync(ctx)); err != nil {
		return result, err
	}
	p.End = result.Covers.End
	return result, j.ledger.put(ctx, file, p)
}

func (j *job) place(start index.Time) (placement, error) {
	limit := j.writer.NotBefore()
	if limit.Sub(start) > overlapTolerance {
		return placement{}, fmt.Errorf("%w: it would start at %s, but the recording already reaches %s; import it into another stream, or with a later --start",
			video.ErrTimeOrder, start, limit)
	}
	// Frames' times are whole ticks, and the first may not round down past the limit.
	ticks := max(max(start, 1e9).Ticks(fmp4.VideoTimescale), limit.NextTick(fmp4.VideoTimescale))
	return placement{Start: index.FromTicks(ticks, fmp4.VideoTimescale), Offset: j.writer.Offset()}, nil
}

// copyFrames converts the whole file, and writes the frames that lie past the recording's end.
func (j *job) copyFrames(ctx context.Context, file *survey, c *converter, p *placement, result *Result) error {
	var last video.Frame // of those already stored
	for offset := p.Offset; ctx.Err() == nil; {
		buffer, err := c.next()
		if errors.Is(err, io.EOF) {
			return j.verify(ctx, &last)
		}
		if err != nil {
			return err
		}
		if result.Covers.End = max(result.Covers.End, buffer.Time.Add(buffer.Duration)); j.Progress != nil {
			j.Progress(j.done+c.read, j.total)
		}
		if result.Frames == 0 && offset < j.writer.Offset() {
			last, offset = video.Frame{Time: buffer.Time, Offset: offset}, offset+storedSize(buffer.Payload)
			result.Present++
			continue
		}
		if result.Frames++; result.Frames == 1 {
			err = j.begin(ctx, file, p, &buffer, &last, offset)
		}
		if err == nil {
			err = j.write(ctx, buffer)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func storedSize(payload []byte) int64 {
	frames := (len(payload) + video.MaxPayloadSize - 1) / video.MaxPayloadSize
	return int64(len(payload) + frames*video.HeaderSize)
}

var errOvertaken = errors.New("part of it was imported, but other video has been added since, so the rest cannot follow; import it into another stream")

// begin comes before the first frame that this run writes of a file.
func (j *job) begin(ctx context.Context, file *survey, p *placement, first *video.Buffer, last *video.Frame, offset int64) error {
	if last.Time == 0 {
		p.FirstFrame = checksum(first.Payload)
		return j.ledger.put(ctx, file, *p)
	}
	if offset != j.writer.Offset() {
		return errOvertaken
	}
	if !first.Discontinuity {
		j.writer.ContinueRun()
	}
	if err := j.verify(ctx, last); err != nil {
		return err
	}
	return j.ledger.put(ctx, file, *p) // which may have a new extent
}

// verify makes sure that a frame which was passed over is indeed stored.
func (j *job) verify(ctx context.Context, wanted *video.Frame) error {
	if wanted.Time == 0 {
		return nil
	}
	frame, err := j.ledger.reader.FrameStart(ctx, wanted.Offset, 0)
	if store.IsTruncated(err) {
		return nil
	}
	if errors.Is(err, store.ErrCorrupt) || err == nil && frame.Time != wanted.Time {
		return errOvertaken
	}
	return err
}

func (j *job) write(ctx context.Context, buffer video.Buffer) error {
	if j.Room != nil {
		if err := j.Room(); err != nil {
			return err
		}
	}
	for left := len(buffer.Payload); j.limiter != nil && left > 0; left -= j.limiter.Burst() {
		if err := j.limiter.WaitN(ctx, min(left, j.limiter.Burst())); err != nil {
			return err
		}
	}
	if buffer.Discontinuity {
		if err := j.writer.EndRunBefore(ctx, buffer.Time); err != nil {
			return err
		}
	}
	return j.writer.Write(ctx, buffer)
}
