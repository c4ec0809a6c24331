//go:build gstreamer

package main

// #include "shim.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"

	"github.com/go-gst/go-glib/glib"

	"reel/gstplugin/checkpoint"
	"reel/store"
)

type coordinatorSettings struct {
	connection
	skip bool
}

// coordinator is pravegatc.
type coordinator struct {
	filter
	settings coordinatorSettings

	// starting is held through start and stop, as a source may call start too.
	starting sync.Mutex
	run      *coordinatedRun
}

// coordinatedRun is a coordinator from its start to its stop.
type coordinatedRun struct {
	store        store.Store
	checkpointer *checkpoint.Checkpointer
	cancel       context.CancelFunc
	background   sync.WaitGroup

	// Used by the streaming thread.
	faultAt        uint64
	begun, refused bool
}

func (*coordinator) New() glib.GoObjectSubclass {
	c := &coordinator{settings: coordinatorSettings{connection: defaultConnection()}}
	c.properties = append(c.settings.properties("table", "The table that holds the checkpoint, as scope/name"), property{
		"skip-on-repeated-failure", "From the second start without progress on, skip 2 s of input, then 4 s, and so on. This loses data", &c.settings.skip,
	})
	return c
}

func (c *coordinator) ClassInit(class *glib.ObjectClass) {
	c.New().(*coordinator).describeFilter(class, description{
		name: coordinatorName, longName: "Pravega transaction coordinator", classification: "Generic",
		summary: "Checkpoints a pipeline, so that it resumes where it stopped",
	})
}

func (c *coordinator) InstanceInit(object *glib.Object) {
	c.attachFilter(object, coordinatorName, false)
}

// start does nothing if the coordinator has been started already.
func (c *coordinator) start() (err error) {
	c.starting.Lock()
	defer c.starting.Unlock()
	if c.run != nil {
		return nil
	}
	c.mutex.Lock()
	set := c.settings
	c.mutex.Unlock()
	run := &coordinatedRun{}
	if run.faultAt, err = c.injectedFault(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), startLimit)
	defer cancel()
	var name store.Name
	if run.store, name, err = set.open(ctx, &c.element, "table"); err != nil {
		return err
	}
	if run.checkpointer, err = c.resume(ctx, run.store, name, set.skip); err != nil {
		return errors.Join(set.explain(fmt.Errorf("table %s: %w", name, err)), run.store.Close())
	}
	ctx, run.cancel = context.WithCancel(context.Background())
	run.background.Go(func() {
		call(c.self, false, func(*coordinator) bool {
			run.checkpointer.Run(ctx, func(err error) { c.warn(fmt.Errorf("cannot save a checkpoint, and will try again: %w", err)) })
			return true
		})
	})
	c.run = run
	return nil
}

func (c *coordinator) injectedFault() (uint64, error) {
	variable := "FAULT_INJECTION_PTS_" + c.name()
	text := os.Getenv(variable)
	if text == "" {
		return none, nil
	}
	pts, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%w %s: %.40q is not a number of nanoseconds", store.ErrInvalid, variable, text)
	}
	return pts, nil
}

func (c *coordinator) resume(ctx context.Context, st store.Store, name store.Name, skip bool) (*checkpoint.Checkpointer, error) {
	table, err := st.OpenTable(ctx, name)
	if err != nil {
		return nil, err
	}
	var (
		pipeline checkpoint.Pipeline
		sources  []*source
	)
	eachSibling(&c.element, sourceName, func(s *source) { sources = append(sources, s) })
	eachSibling(&c.element, sinkName, func(s *sink) {
		if r := s.recording.Load(); r != nil {
			pipeline.Outputs = append(pipeline.Outputs, r.output)
		}
	})
	if len(sources) == 1 {
		pipeline.Source = sources[0].currentSettings().target
	}
	checkpointer := checkpoint.New(table, pipeline)
	start, err := checkpointer.Resume(ctx, skip)
	if err != nil {
		return nil, err
	}
	if start != nil && len(sources) == 0 {
		return nil, fmt.Errorf("%w pipeline: it has a checkpoint, but no %s to resume", store.ErrInvalid, sourceName)
	}
	if start != nil {
		c.log(C.GST_LEVEL_INFO, "resuming at %s", start.Time)
	}
	if skipped := checkpointer.Skipped(); skipped > 0 {
		c.warn(fmt.Errorf("the pipeline keeps failing at one place; skipping %s of input, to %s", skipped, start.Time))
	}
	for _, s := range sources {
		s.resumeAt(start)
	}
	return checkpointer, nil
}

func (c *coordinator) forward(buffer *C.GstBuffer) C.GstFlowReturn {
	run, described := c.run, describeBuffer(buffer, int(C.gst_buffer_get_size(buffer)))
	if err := run.admit(&described); err != nil {
		C.gst_buffer_unref(buffer)
		run.refused = true
		return c.fail(err)
	}
	flow := c.push(buffer)
	if run.refused = flow != C.GST_FLOW_OK; !run.refused {
		run.checkpointer.Accepted(&described)
	}
	return flow
}

func (r *coordinatedRun) admit(buffer *checkpoint.Buffer) error {
	if !r.begun {
		ctx, cancel := context.WithTimeout(context.Background(), stopLimit)
		defer cancel()
		if err := r.checkpointer.Begin(ctx, buffer); err != nil {
			return fmt.Errorf("cannot save the first checkpoint: %w", err)
		}
		r.begun = true
	}
	if uint64(buffer.Time) >= r.faultAt {
		return fmt.Errorf("injected fault at %s", buffer.Time)
	}
	return nil
}

func (c *coordinator) filterEvent(event *C.GstEvent) *C.GstEvent {
	if event._type == C.GST_EVENT_EOS && !c.run.refused {
		c.run.checkpointer.Ended()
	}
	return event
}

func (c *coordinator) stop() error {
	c.starting.Lock()
	defer c.starting.Unlock()
	run := c.run
	if c.run = nil; run == nil {
		return nil
	}
	run.cancel()
	run.background.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), stopLimit)
	defer cancel()
	err := run.checkpointer.Finish(ctx)
	if err != nil {
		err = fmt.Errorf("cannot save the last checkpoint: %w", err)
	}
	return errors.Join(err, run.store.Close())
}
