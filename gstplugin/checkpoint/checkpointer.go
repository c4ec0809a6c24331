package checkpoint

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"reel/index"
	"reel/internal/wait"
	"reel/store"
	"reel/video/playhead"
)

const (
	// interval is the most media time, and about the most real time, between checkpoints.
	interval = time.Second
	// pace is the least real time between them, and how often the outputs are asked what is durable.
	pace = 50 * time.Millisecond
	// maxSkipDoublings caps the skip at 2^25 s, about a year.
	maxSkipDoublings = 25
)

// Pipeline is what a Checkpointer looks after.
type Pipeline struct {
	// Source is the stream that it reads, if it reads exactly one.
	Source  string
	Outputs []*Output
}

// Checkpointer keeps the checkpoint of one run of a pipeline. Resume comes first.
// Then one goroutine calls Begin and Accepted while another is in Run, and Finish comes last.
type Checkpointer struct {
	table    store.Table
	pipeline Pipeline
	due      chan struct{}
	skipped  time.Duration

	saving sync.Mutex
	saved  *State

	mutex sync.Mutex
	input input
}

// input is what has passed the element.
type input struct {
	latest, end, lastKey, lastDue index.Time
	reordered, ended              bool
}

// New reads nothing yet.
func New(table store.Table, pipeline Pipeline) *Checkpointer {
	return &Checkpointer{table: table, pipeline: pipeline, due: make(chan struct{}, 1)}
}

// Resume counts the start, readies the outputs, and returns where the sources
// must start, or nil if there is no checkpoint. With skip, each further start
// from one checkpoint passes over twice as much.
func (c *Checkpointer) Resume(ctx context.Context, skip bool) (*playhead.Start, error) {
	entry, err := c.table.Get(ctx, Key)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	state, err := Decode(entry.Value)
	if err != nil {
		return nil, err
	}
	if state.Source != nil && state.Source.Stream != c.pipeline.Source {
		state.Source, state.Marks = nil, nil
	}
	state.ResumeCount = max(state.ResumeCount, state.ResumeCount+1)
	start := &playhead.Start{Mode: playhead.StartTimestampExact}
	if start.Time, err = c.resumeOutputs(ctx, state); err != nil {
		return nil, err
	}
	if skip && state.ResumeCount >= 2 {
		c.skipped = time.Second << min(state.ResumeCount-1, maxSkipDoublings)
		start.Mode, start.Time = playhead.StartTimestamp, start.Time.Add(c.skipped)
	} else if state.Source != nil {
		start.Frame = &state.Source.Frame
	}
	return start, c.save(ctx, state)
}

// Skipped is how much input Resume chose to pass over.
func (c *Checkpointer) Skipped() time.Duration { return c.skipped }

func (c *Checkpointer) resumeOutputs(ctx context.Context, state State) (index.Time, error) {
	from, complete := index.Time(state.ResumeAt), index.MaxTime
	if len(c.pipeline.Outputs) == 0 {
		return from, nil
	}
	for _, output := range c.pipeline.Outputs {
		var mark *Mark
		if saved, found := state.Marks[output.name.String()]; found {
			mark = &saved
		}
		before, err := output.resume(ctx, mark, from)
		if err != nil {
			return 0, err
		}
		complete = min(complete, before)
	}
	return complete, nil
}

// Begin must succeed before the first buffer goes on. Without a checkpoint from
// before the outputs' first write, a restart could not tell what they hold.
func (c *Checkpointer) Begin(ctx context.Context, first *Buffer) error {
	c.saving.Lock()
	defer c.saving.Unlock()
	if c.saved != nil {
		return nil
	}
	state := State{ResumeAt: uint64(first.Time), Marks: map[string]Mark{}}
	for _, output := range c.pipeline.Outputs {
		state.Marks[output.name.String()] = Mark{Offset: output.snapshot().tail, Initial: true}
	}
	if first.copied() && c.pipeline.Source != "" {
		state.Source = &Source{c.pipeline.Source, first.SourceOffset}
	}
	return c.save(ctx, state)
}

// Accepted notes a buffer that the next element has taken. It never waits for the store.
func (c *Checkpointer) Accepted(buffer *Buffer) {
	if buffer.Time == 0 {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	in := &c.input
	if buffer.Key {
		in.lastKey = buffer.Time
	}
	in.reordered = in.reordered || buffer.Time < in.latest && !buffer.Key
	in.latest, in.end = max(in.latest, buffer.Time), max(in.end, buffer.Time.Add(max(1, buffer.Duration)))
	if in.lastDue == 0 || buffer.Time.Sub(in.lastDue) >= interval {
		in.lastDue = buffer.Time
		select {
		case c.due <- struct{}{}:
		default:
		}
	}
}

// Ended notes that the input is over, and that nothing downstream has failed.
func (c *Checkpointer) Ended() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.input.ended = !c.input.reordered // B-frames may be left for the next run
}

// Run saves checkpoints until ctx ends. A failure only delays one, so the first of a series is reported.
func (c *Checkpointer) Run(ctx context.Context, report func(error)) {
	for failing := false; wait.For(ctx, pace); {
		select {
		case <-c.due:
		case <-time.After(interval):
		case <-ctx.Done():
			return
		}
		err := c.checkpoint(ctx, awaitDurable)
		if err != nil && !failing && ctx.Err() == nil {
			report(err)
		}
		failing = err != nil
	}
}

// Finish saves the last checkpoint, once nothing writes to the outputs.
func (c *Checkpointer) Finish(ctx context.Context) error {
	return c.checkpoint(ctx, func(ctx context.Context, output *Output, _ int64) error { return output.writer.Sync(ctx) })
}

// awaitDurable rides on the store's group commit, rather than adding flushes of its own.
func awaitDurable(ctx context.Context, output *Output, offset int64) error {
	for output.writer.Durable() < offset {
		if !wait.For(ctx, pace) {
			return ctx.Err()
		}
	}
	return nil
}

func (c *Checkpointer) checkpoint(ctx context.Context, await func(context.Context, *Output, int64) error) error {
	c.saving.Lock()
	previous := c.saved
	c.saving.Unlock()
	if previous == nil {
		return nil
	}
	c.mutex.Lock()
	in := c.input
	c.mutex.Unlock()
	outputs := make([]progress, len(c.pipeline.Outputs))
	for i, output := range c.pipeline.Outputs {
		outputs[i] = output.snapshot()
	}
	state, moved := c.next(previous, in, outputs)
	if !moved {
		return nil
	}
	for i, output := range c.pipeline.Outputs {
		if err := await(ctx, output, outputs[i].tail); err != nil {
			return err
		}
	}
	c.saving.Lock()
	defer c.saving.Unlock()
	return c.save(ctx, state)
}

func (c *Checkpointer) next(previous *State, in input, outputs []progress) (state State, moved bool) {
	before := in.end
	if in.reordered {
		before = in.lastKey
	}
	state.Marks = map[string]Mark{}
	copying, frame := c.pipeline.Source != "" && len(outputs) > 0, int64(math.MaxInt64)
	for i, output := range outputs {
		if in.ended && output.ended {
			output.before, output.Offset = index.MaxTime, output.tail
		} else if !output.moved {
			return state, false
		}
		name := c.pipeline.Outputs[i].name.String()
		state.Marks[name], moved = output.Mark, moved || output.Copied > previous.Marks[name].Copied
		before, copying, frame = min(before, output.before), copying && output.Copied != 0, min(frame, output.frame)
	}
	state.ResumeAt = max(previous.ResumeAt, uint64(before))
	if copying {
		state.Source = &Source{c.pipeline.Source, frame}
	}
	return state, moved || state.ResumeAt > previous.ResumeAt
}

func (c *Checkpointer) save(ctx context.Context, state State) error {
	value, err := state.Encode()
	if err == nil {
		_, err = c.table.Put(ctx, store.Entry{Key: Key, Value: value, Version: store.AnyVersion})
	}
	if err == nil {
		c.saved = &state
	}
	return err
}
