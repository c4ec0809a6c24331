package reeltest

import (
	"context"
	"fmt"

	"reel/store"
	"reel/video"
	"reel/video/fmp4"
	"reel/video/synth"
)

// StoredNumbers reads the simulator's number out of every frame of a recording.
func StoredNumbers(ctx context.Context, st store.Store, name store.Name) (numbers []uint32, err error) {
	reader, err := video.OpenReader(ctx, st, name)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	info, err := reader.Info(ctx)
	if err != nil {
		return nil, err
	}
	frames := reader.Frames(info.Head, info.Tail)
	defer frames.Close()
	for frames.Offset() < info.Tail {
		frame, err := frames.Next(ctx)
		if err != nil {
			return nil, err
		}
		samples, err := fmp4.AppendSamples(nil, frame.Payload, nil)
		if err != nil {
			return nil, err
		}
		stamp, found := synth.ReadSampleStamp(frame.Payload[samples[0].Position:][:samples[0].Size])
		if !found {
			return nil, fmt.Errorf("%s: the frame at offset %d has no number", name, frame.Offset)
		}
		numbers = append(numbers, stamp.Number)
	}
	return numbers, nil
}
