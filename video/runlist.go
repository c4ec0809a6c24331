package video

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sort"

	"reel/index"
	"reel/store"
)

// runInterval is the most records between two entries of the list of runs, and
// so the most that a reader must scan to bring a stored list up to date.
const runInterval = 1024

// runList is the stored list, as far as it agrees with the index, and then the
// entries that the rest of the index calls for.
type runList struct {
	stored  index.List[Run]
	derived []Run
}

// derivedRuns remembers a scan of the index. It matters for recordings of other
// tools, which have no stored list and would be scanned whole every time.
type derivedRuns struct {
	// base is the last stored entry.
	base    Run
	entries []Run
	// through is the last record that was scanned.
	through index.Entry
}

func (v *View) runList(ctx context.Context) (*runList, error) {
	if v.runs != nil {
		return v.runs, nil
	}
	list := &runList{}
	reader, info, err := v.reader.companion(ctx, RunsName(v.reader.name))
	if err == nil {
		list.stored = index.NewList(reader, info, runSize, parseRun)
	} else if !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrCorrupt) {
		return nil, err
	}
	base, err := v.trimStoredRuns(ctx, &list.stored)
	if err != nil {
		return nil, err
	}

	r := v.reader
	r.deriving.Lock()
	defer r.deriving.Unlock()
	scan := r.derived
	if current, err := v.holds(ctx, scan.through.Number, scan.through.Time); err != nil {
		return nil, err
	} else if !current || scan.base != base {
		scan = derivedRuns{base: base}
	}
	if err := v.deriveRuns(ctx, &scan, v.records.From(ctx, max(base.Record, scan.through.Number))); err != nil {
		return nil, err
	}
	r.derived = scan
	// Pending records may yet change, so what follows from them is not remembered.
	scan.entries = slices.Clip(scan.entries)
	if err := v.deriveRuns(ctx, &scan, v.From(ctx, v.records.End)); err != nil {
		return nil, err
	}
	list.derived, v.runs = scan.entries, list
	return list, nil
}

// holds reports whether a stored record had that number and time, as far as can still be told.
func (v *View) holds(ctx context.Context, number int64, t index.Time) (bool, error) {
	if t == 0 || number >= v.records.End {
		return false, nil
	}
	if number < v.records.First {
		return t <= v.First.Time, nil
	}
	entry, _, err := index.Find(v.records.From(ctx, number), nil)
	return entry.Number == number && entry.Time == t, err
}

// trimStoredRuns leaves out final entries that are newer than the view, or that
// outlived their records in a power cut. It returns the last that remains.
func (v *View) trimStoredRuns(ctx context.Context, stored *index.List[Run]) (Run, error) {
	for ; stored.End > stored.First; stored.End-- {
		last := *stored
		last.First = last.End - 1
		run, found, err := index.Find(last.From(ctx, 0), nil)
		if err == nil && found {
			found, err = v.holds(ctx, run.Record, run.Start)
		}
		if err != nil || found {
			return run, err
		}
	}
	return Run{}, nil
}

func (v *View) deriveRuns(ctx context.Context, scan *derivedRuns, records iter.Seq2[index.Entry, error]) error {
	for entry, err := range records {
		if err != nil {
			return err
		}
		last, earlier := scan.base, scan.through
		if len(scan.entries) > 0 {
			last = scan.entries[len(scan.entries)-1]
		}
		if earlier.Time != 0 && entry.Number <= earlier.Number {
			continue
		}
		if earlier.Number < v.First.Number {
			earlier = index.Entry{}
		}
		if last.Start == 0 || entry.Number-last.Record >= runInterval || earlier.Time != 0 && isBreak(earlier, entry) {
			run, err := v.runAfter(ctx, last, earlier, entry)
			if err != nil {
				return err
			}
			scan.entries = append(scan.entries, run)
		}
		scan.through = entry
	}
	return nil
}

// Runs yields the entry that holds at a record, and then all later ones. An
// error ends the sequence.
func (v *View) Runs(ctx context.Context, record int64) iter.Seq2[Run, error] {
	return func(yield func(Run, error) bool) {
		list, err := v.runList(ctx)
		if err != nil {
			yield(Run{}, err)
			return
		}
		later := sort.Search(len(list.derived), func(i int) bool { return list.derived[i].Record > record })
		if later == 0 && !list.yieldStored(ctx, record, yield) {
			return
		}
		for _, run := range list.derived[max(0, later-1):] {
			if !yield(run, nil) {
				return
			}
		}
	}
}

func (l *runList) yieldStored(ctx context.Context, record int64, yield func(Run, error) bool) bool {
	later, err := l.stored.Search(ctx, func(run Run) bool { return run.Record > record })
	if err != nil {
		yield(Run{}, err)
		return false
	}
	for run, err := range l.stored.From(ctx, later-1) {
		if !yield(run, err) || err != nil {
			return false
		}
	}
	return true
}

// FirstRun bisects for the first entry that has reached some goal. It fails with ErrNoVideo if none has.
func (v *View) FirstRun(ctx context.Context, reached func(Run) bool) (Run, error) {
	list, err := v.runList(ctx)
	if err != nil {
		return Run{}, err
	}
	number, err := list.stored.Search(ctx, reached)
	if err != nil {
		return Run{}, err
	}
	if run, found, err := index.Find(list.stored.From(ctx, number), nil); err != nil || found {
		return run, err
	}
	if i := sort.Search(len(list.derived), func(i int) bool { return reached(list.derived[i]) }); i < len(list.derived) {
		return list.derived[i], nil
	}
	return Run{}, v.NoVideo()
}
