package checkpoint

import (
	"context"
	"sync"

	"reel/index"
	"reel/store"
	"reel/video"
)

// Buffer is a piece of media in a pipeline.
type Buffer struct {
	video.Buffer
	// SourceOffset and SourceEnd are its frame's place, if it is still just as
	// pravegasrc read it. Otherwise both are zero.
	SourceOffset, SourceEnd int64
}

func (b *Buffer) copied() bool { return b.SourceEnd != 0 }

// Output is a Writer that can take part in checkpoints. One goroutine writes to
// it, while a Checkpointer watches from another.
type Output struct {
	store  store.Store
	name   store.Name
	writer *video.Writer

	writing sync.Mutex
	// replay is set from a restart until the first buffer that the recording lacks.
	replay *replay
	failed bool

	mutex    sync.Mutex
	progress progress
}

// progress is how far an output has come since its pipeline started.
type progress struct {
	Mark
	moved, ended bool
	// tail is what must be durable for the rest to hold.
	tail int64
	// before is a time before which the output has everything.
	before index.Time
	// frame is the source offset of the last frame, if Copied is set.
	frame int64
}

// NewOutput does not own the writer.
func NewOutput(st store.Store, name store.Name, writer *video.Writer) *Output {
	return &Output{store: st, name: name, writer: writer, progress: progress{tail: writer.Offset()}}
}

// Write stores a buffer, unless an earlier life of the pipeline did.
func (o *Output) Write(ctx context.Context, buffer *Buffer) error {
	if len(buffer.Payload) == 0 {
		return nil
	}
	o.writing.Lock()
	defer o.writing.Unlock()
	err := o.write(ctx, buffer)
	o.failed = o.failed || err != nil
	return err
}

func (o *Output) write(ctx context.Context, buffer *Buffer) error {
	if o.replay != nil {
		if held, err := o.passOver(ctx, buffer); held || err != nil {
			return err
		}
	}
	start := o.writer.Offset()
	if err := o.writer.Write(ctx, buffer.Buffer); err != nil {
		return err
	}
	o.advance(buffer, start, o.writer.Offset())
	return nil
}

func (o *Output) advance(buffer *Buffer, start, end int64) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	p := &o.progress
	p.tail, p.ended = max(p.tail, end), false
	// With B-frames, only a key frame shows that no earlier picture is still to come.
	if buffer.Key && buffer.Time > p.before {
		p.moved, p.before, p.Mark = true, buffer.Time, Mark{Offset: start}
	}
	if buffer.copied() {
		p.moved, p.frame, p.Mark = true, buffer.SourceOffset, Mark{Offset: end, Copied: buffer.SourceEnd}
	}
}

// End is for the end of the input, when nothing is held back upstream. It waits until all is durable.
func (o *Output) End(ctx context.Context) error {
	o.writing.Lock()
	defer o.writing.Unlock()
	if o.failed {
		return nil // it has been reported
	}
	if err := o.writer.Sync(ctx); err != nil {
		return err
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.progress.ended = o.replay == nil
	return nil
}

func (o *Output) snapshot() progress {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.progress
}

// Close releases what a replay holds.
func (o *Output) Close() {
	o.writing.Lock()
	defer o.writing.Unlock()
	o.endReplay()
}

func (o *Output) endReplay() {
	if o.replay != nil {
		o.replay.close()
		o.replay = nil
	}
}
