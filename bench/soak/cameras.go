package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"

	"reel/simulator"
	"reel/store"
	"reel/video"
	"reel/video/audit"
	"reel/video/fmp4"
	"reel/video/synth"
)

// Each camera has one of the striking faults, again and again, and one of the lasting ones.
var (
	strikingFaults = []string{
		"disconnect:close", "stall:video", "stall:silent", "stall:stuck", "burst:pause", "packet-loss:random", "packet-loss:key", "packet-loss:frame",
		"ts-jump:all", "ts-jump:video", "ssrc-change:rebase", "sps-change:resolution", "sps-change:pps", "variable-fps", "long-gop", "camera-clock:step",
	}
	lastingFaults = []string{
		"b-frames", "clock-drift", "ts-wrap", "audio-g711", "audio-absent:stops", "marker-quirks:sei", "marker-quirks:params", "odd-packing:joined",
		"keepalive:reject", "sdp-params:garbage", "sdp-params:sdp-only", "sdp-malformed:metadata", "rtsp-quirks:no-reason",
	}
)

// What is known of a frame.
const (
	sent = 1 << iota
	decodable
	stored
)

type camera struct {
	name, url string
	// frames is indexed by frame number.
	frames   []byte
	offset   int64
	repeats  int
	mostKept int64
}

func newCameras(source *simulator.Server) (cameras []*camera) {
	random := rand.New(rand.NewPCG(*seed, 0))
	for i := range *cameraCount {
		cameras = append(cameras, &camera{name: fmt.Sprint("camera", i), url: fmt.Sprintf("%s?camera=%d&fault=%s,%s&after=%ds&for=%ds&every=%ds",
			source.URL(), i, strikingFaults[random.IntN(len(strikingFaults))], lastingFaults[random.IntN(len(lastingFaults))],
			5+random.IntN(40), 1+random.IntN(12), 30+random.IntN(60))})
	}
	return cameras
}

func (c *camera) mark(number uint32, fact byte) {
	c.frames = append(c.frames, make([]byte, max(0, int(number)+1-len(c.frames)))...)
	c.frames[number] |= fact
}

// audit notes what was sent and stored since the last call, before retention takes it.
func (c *camera) audit(st store.Store, source *simulator.Server) error {
	ledger, err := source.Ledger(c.url)
	if err != nil {
		return err
	}
	for _, frame := range ledger.Frames {
		if c.mark(frame.Number, sent); frame.Decodable {
			c.mark(frame.Number, decodable)
		}
	}
	ctx := context.Background()
	reader, err := video.OpenReader(ctx, st, store.Name{Scope: scope, Stream: c.name})
	if err != nil {
		return err
	}
	defer reader.Close()
	info, err := reader.Info(ctx)
	c.mostKept = max(c.mostKept, info.Tail-info.Head)
	frames := reader.Frames(c.offset, info.Tail)
	defer frames.Close()
	for err == nil {
		var frame video.Frame
		if frame, err = frames.Next(ctx); err == nil {
			err = c.noteStored(frame)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (c *camera) noteStored(frame video.Frame) error {
	samples, err := fmp4.AppendSamples(nil, frame.Payload, nil)
	if err != nil {
		return err
	}
	c.offset = frame.End
	stamp, found := synth.ReadSampleStamp(frame.Payload[samples[0].Position:][:samples[0].Size])
	if !found { // only its SEI was lost, so the ledger does not ask for it
		return nil
	}
	if c.mark(stamp.Number, 0); c.frames[stamp.Number]&stored != 0 {
		c.repeats++
	}
	c.mark(stamp.Number, stored)
	return nil
}

func judgeFrames(cameras []*camera, st store.Store, source *simulator.Server, client *client) (err error) {
	var total [sent | decodable | stored + 1]int
	var counted, mostKept int64
	for _, c := range cameras {
		lost, lostErr := client.lostFrames(c.name)
		report, checkErr := audit.Check(context.Background(), st, store.Name{Scope: scope, Stream: c.name}, nil)
		if fatal := errors.Join(c.audit(st, source), lostErr, checkErr); fatal != nil {
			return fatal
		}
		missing := total[sent|decodable]
		for _, facts := range c.frames {
			total[facts]++
		}
		if missing = total[sent|decodable] - missing; missing+c.repeats+len(report.Problems) > 0 {
			err = errors.Join(err, fmt.Errorf("%s: %d decodable frames are missing, %d repeated; %v", c.url, missing, c.repeats, report.Problems))
		}
		counted, mostKept = counted+lost, max(mostKept, c.mostKept)
	}
	log.Printf("Frames: %d stored; %d decodable but missing; %d not decodable as sent, against %d counted as lost",
		total[sent|decodable|stored]+total[sent|stored], total[sent|decodable], total[sent], counted)
	log.Printf("The largest recording held %d bytes, under a limit of %d", mostKept, retentionBytes)
	return err
}
