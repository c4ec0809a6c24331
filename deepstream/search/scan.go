package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"reel/deepstream/event"
)

const hold = int64(event.Hold)

// span is matching rows of one object, with the time for which the last stays if it is still.
// It points into the index, and lasts no longer than the transaction.
type span struct {
	identity      uint64
	object, class []byte
	// It is there from begin until just before until. last is its last row's time, or the end of its stay.
	begin, last, until int64
	best               *row
	events, crowd      int32
}

// scanner walks one sensor's pages from late to early, so each object's spans come in that order too.
type scanner struct {
	ctx                       context.Context
	query                     *Query
	source                    source
	sensor, camera            string
	outlines, summaries, rows *bbolt.Bucket
	recorded                  func() (event.Size, error)
	begin, end, now           int64
	least                     int16
	classBits                 []uint64

	// Rows make one span if they lie in one window. With a length of zero, none do.
	origin, windowLength int64
	visit                func(*span)

	// later has the pages already walked that are near enough to end a stay, the latest first.
	later []laterPage
	// region is the query's, for frames of one size.
	frame  event.Size
	region pixels
	span   span

	aheadOfSummaries, aheadOfRows prefetcher
}

type laterPage struct {
	start int64
	// runs is nil until it is needed, if the page was ruled out.
	runs []run
}

func newScanner(ctx context.Context, q *Query, u *update, from source, sensor string, recorded func() (event.Size, error)) *scanner {
	s := &scanner{
		ctx: ctx, query: q, source: from, sensor: sensor, camera: from.cameraOf(sensor), recorded: recorded,
		now: time.Now().UnixNano(), least: q.leastConfidence(), frame: event.Size{Width: -1}, origin: q.origin(),
	}
	s.begin, s.end = q.bounds()
	s.outlines, s.summaries, s.rows = u.of(sensor)
	for _, class := range q.Classes {
		s.classBits = append(s.classBits, classBits(class))
	}
	return s
}

// scan asks goOn before each page, with the time at which that page ends.
func (s *scanner) scan(windowLength int64, visit func(*span), goOn func(pageEnd int64) bool) error {
	s.windowLength, s.visit = windowLength, visit
	cursor := s.outlines.Cursor()
	first := cursor.Prev
	if past, _ := cursor.Seek(numberKey((s.end-1)/pageLength + 1)); past == nil {
		first = cursor.Last
	}
	for key, stored := first(); key != nil; key, stored = cursor.Prev() {
		start := keyNumber(key) * pageLength
		if start+pageLength+hold <= s.begin || !goOn(start+pageLength) {
			break
		}
		for len(s.later) > 0 && s.later[0].start >= start+pageLength+hold {
			s.later = s.later[1:]
		}
		var page summary
		if !s.rulesOut(&view[outline](stored)[0]) {
			stored = s.summaries.Get(key)
			s.aheadOfSummaries.passing(stored)
			page = readSummary(stored)
		}
		if err := cmp.Or(s.scanPage(key, &page), s.ctx.Err()); err != nil {
			return err
		}
		s.later = append(s.later, laterPage{start, page.runs})
	}
	return nil
}

func (s *scanner) scanPage(key []byte, page *summary) error {
	var rows []row
	for i := len(page.runs) - 1; i >= 0; i-- {
		r := &page.runs[i]
		if r.best.confidence < s.least || r.first >= s.end || r.best.gone() || !s.wantsClass(page.class(r)) {
			continue
		}
		if err := s.placeRegion(r.best.frame()); err != nil {
			return err
		}
		if !r.bounds.touches(s.region) {
			continue
		}
		until := r.last + 1
		if r.endsStill {
			until = s.stay(r.last, s.nextEvent(page.runs, i))
		}
		if until <= s.begin {
			continue
		}
		s.span.identity, s.span.object, s.span.class = r.identity, page.object(r), page.class(r)
		if r.first >= s.begin && r.last < s.end && r.leastConfidence >= s.least && r.bounds.within(s.region) &&
			(r.rows == 1 || r.first >= s.windowStart(r.last)) {
			s.open(&r.best, r.last, until)
			s.span.begin, s.span.events, s.span.crowd = r.first, int32(r.rows), r.crowd
			s.visit(&s.span)
			continue
		}
		if rows == nil {
			stored := s.rows.Get(key)
			s.aheadOfRows.passing(stored)
			rows = view[row](stored)
		}
		s.scanRows(rows[r.firstRow:][:r.rows], until)
	}
	return nil
}

// placeRegion sets the region for frames of a size.
func (s *scanner) placeRegion(frame event.Size) error {
	if frame == s.frame {
		return nil
	}
	region, err := s.query.regionIn(frame, s.recorded)
	if err == nil {
		s.frame, s.region = frame, region
	}
	return err
}

func (s *scanner) wantsClass(class []byte) bool {
	for _, wanted := range s.query.Classes {
		if wanted == string(class) {
			return true
		}
	}
	return len(s.query.Classes) == 0
}

// nextEvent is when the object of a run is next heard of, if that is soon enough to matter.
func (s *scanner) nextEvent(runs []run, i int) int64 {
	identity := runs[i].identity
	if i+1 < len(runs) && runs[i+1].identity == identity {
		return runs[i+1].first
	}
	for later := range slices.Backward(s.later) {
		page := &s.later[later]
		if page.runs == nil {
			page.runs = readSummary(s.summaries.Get(numberKey(page.start / pageLength))).runs
		}
		if at, found := slices.BinarySearchFunc(page.runs, identity, func(r run, identity uint64) int { return cmp.Compare(r.identity, identity) }); found {
			return page.runs[at].first
		}
	}
	return math.MaxInt64
}

// stay is when an object that has come to rest is no longer believed to be there.
func (s *scanner) stay(since, next int64) int64 { return max(since+1, min(since+hold, next, s.now)) }

func (s *scanner) windowStart(t int64) int64 {
	if s.windowLength == 0 {
		return math.MaxInt64
	}
	return t - (t-s.origin)%s.windowLength
}

func (s *scanner) open(best *row, last, until int64) {
	if until > last+1 {
		last = min(until, s.end)
	}
	s.span.best, s.span.last, s.span.until, s.span.events, s.span.crowd = best, last, min(until, s.end), 0, 1
}

// scanRows is for a run of which only a part matches. Its last row lasts until the given time.
func (s *scanner) scanRows(rows []row, lastUntil int64) {
	var opened bool
	var windowStart int64
	var together int32
	for i := len(rows) - 1; i >= 0; i-- {
		r := &rows[i]
		if r.confidence < s.least || r.time >= s.end || !r.box.touches(s.region) {
			continue
		}
		until := r.time + 1
		if i == len(rows)-1 {
			until = lastUntil
		} else if r.still() {
			until = s.stay(r.time, rows[i+1].time)
		}
		if until <= s.begin {
			break
		}
		at := max(r.time, s.begin)
		if !opened || at < windowStart {
			if opened {
				s.visit(&s.span)
			}
			s.open(r, at, until)
			opened, windowStart, together = true, s.windowStart(at), 0
		}
		if together++; at != s.span.begin || len(s.span.object) > 0 {
			together = 1
		}
		if r.confidence >= s.span.best.confidence {
			s.span.best = r
		}
		s.span.begin, s.span.events, s.span.crowd = at, s.span.events+1, max(s.span.crowd, together)
	}
	if opened {
		s.visit(&s.span)
	}
}
