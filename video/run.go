package video

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"time"

	"reel/index"
	"reel/store"
)

// OutageThreshold is the longest gap that does not count as an outage.
const OutageThreshold = 5 * time.Second

// A stored Run is big-endian:
//
//	0        8       16             24       28      32        36        40      44    48
//	| record | start | previous end | breaks | empty | outages | span ms | zero  | CRC |
const runSize = 48

// Run is an entry in a recording's list of runs. There is one for each break in
// the recording, and one every so often in between, so that the list also says
// how far it is complete. It answers what would otherwise take a scan of the index.
type Run struct {
	// Record is the number of the index record at which the entry starts to hold.
	Record int64
	// Start is that record's time.
	Start index.Time
	// PreviousEnd is when the video before the break ended, or zero if this is no break.
	PreviousEnd index.Time
	// These count up to and including this record: the breaks (two with no video between
	// them are one), the pairs of records with no video between, and the gaps over OutageThreshold.
	Breaks, EmptyBreaks, Outages uint32
	// Span is the longest time between records that the writer promised, or zero.
	Span time.Duration
}

// Break reports whether the video from Record on does not follow on from what precedes it.
func (r Run) Break() bool { return r.PreviousEnd != 0 }

// Gap is the time without video before a break.
func (r Run) Gap() time.Duration {
	if !r.Break() {
		return 0
	}
	return max(0, r.Start.Sub(r.PreviousEnd))
}

// Outage reports whether the gap exceeds OutageThreshold.
func (r Run) Outage() bool { return r.Gap() > OutageThreshold }

func (r Run) append(to []byte) []byte {
	start := len(to)
	for _, word := range []uint64{uint64(r.Record), uint64(r.Start), uint64(r.PreviousEnd)} {
		to = binary.BigEndian.AppendUint64(to, word)
	}
	for _, word := range []uint32{r.Breaks, r.EmptyBreaks, r.Outages, uint32(r.Span.Milliseconds()), 0} {
		to = binary.BigEndian.AppendUint32(to, word)
	}
	return binary.BigEndian.AppendUint32(to, crc32.ChecksumIEEE(to[start:]))
}

func parseRun(stored []byte, number int64) (Run, error) {
	long := func(at int) uint64 { return binary.BigEndian.Uint64(stored[at:]) }
	word := func(at int) uint32 { return binary.BigEndian.Uint32(stored[at:]) }
	if word(runSize-4) != crc32.ChecksumIEEE(stored[:runSize-4]) {
		return Run{}, fmt.Errorf("%w in entry %d of the list of runs", store.ErrCorrupt, number)
	}
	return Run{
		Record: int64(long(0)), Start: index.Time(long(8)), PreviousEnd: index.Time(long(16)),
		Breaks: word(24), EmptyBreaks: word(28), Outages: word(32), Span: time.Duration(word(36)) * time.Millisecond,
	}, nil
}

// isBreak judges two adjacent records. Only other tools write time that runs backwards.
func isBreak(earlier, later index.Entry) bool {
	return later.Flags.Has(index.Discontinuity) || later.Offset <= earlier.Offset || later.Time < earlier.Time
}

// contentEnd is when the frames between two records, with a break at the later
// one, come to an end. It is the earlier record's time if there are none.
func (v *View) contentEnd(ctx context.Context, earlier, later index.Entry) (index.Time, error) {
	var latest index.Time
	count := 0
	_, err := v.reader.scan(ctx, earlier.Offset, later.Offset, func(frame Frame) bool {
		// The next run may open with frames that precede its first record.
		if frame.Flags.Has(index.Discontinuity) && frame.Time != earlier.Time {
			return false
		}
		if frame.Time >= earlier.Time {
			latest, count = max(latest, frame.Time), count+1
		}
		return true
	})
	if count == 0 {
		return earlier.Time, err
	}
	// Durations are not stored, so the last frame gets the mean of the others.
	end := latest.Add(max(1, latest.Sub(earlier.Time)/time.Duration(max(1, count-1))))
	if later.Time > latest {
		end = min(end, later.Time)
	}
	return end, err
}

// runAfter returns the entry for a record, given the entry and the record before it.
func (v *View) runAfter(ctx context.Context, run Run, earlier, later index.Entry) (Run, error) {
	brokeAtEarlier := run.Break() && run.Record == earlier.Number
	run.Record, run.Start, run.PreviousEnd = later.Number, later.Time, 0
	if earlier.Time == 0 || !isBreak(earlier, later) {
		return run, nil
	}
	var err error
	run.PreviousEnd, err = v.contentEnd(ctx, earlier, later)
	empty := run.PreviousEnd == earlier.Time
	if empty {
		run.EmptyBreaks++
	}
	if !empty || !brokeAtEarlier {
		run.Breaks++
	}
	if run.Outage() {
		run.Outages++
	}
	return run, err
}
