package search

import (
	"cmp"
	"encoding/binary"
	"hash/fnv"
	"math"
	"slices"
	"time"
	"unsafe"

	"reel/deepstream/event"
)

// A page is one sensor's detections in one minute, wherever in the stream they
// lie. It is three values, read in place and so in the machine's byte order:
//
//	rows:    | row | row | ...                     by object, then by time
//	summary: | count | run | run | ... | names     one run for each object's rows
//	outline: see that type
//
// Most queries need no rows.
const (
	pageLength  = int64(time.Minute)
	maxPageRows = 1 << 20
)

// pixels is left, top, right and bottom.
type pixels [4]int16

func pixelsOf(box event.Box) (p pixels) {
	for i, edge := range [...]float64{box.Left, box.Top, box.Right, box.Bottom} {
		p[i] = int16(min(max(math.Round(edge), math.MinInt16), math.MaxInt16))
	}
	return p
}

func (p pixels) touches(o pixels) bool {
	return p[0] <= o[2] && p[2] >= o[0] && p[1] <= o[3] && p[3] >= o[1]
}
func (p pixels) within(o pixels) bool {
	return p[0] >= o[0] && p[1] >= o[1] && p[2] <= o[2] && p[3] <= o[3]
}

func (p pixels) union(o pixels) pixels {
	return pixels{min(p[0], o[0]), min(p[1], o[1]), max(p[2], o[2]), max(p[3], o[3])}
}

const confidenceScale = 10_000

func storedConfidence(confidence float64) int16 {
	if confidence < 0 {
		return event.NoConfidence
	}
	return int16(math.Round(confidence * confidenceScale))
}

// kinds are in the order that one object's events take within a frame.
var kinds = []event.Kind{event.Entry, event.Moving, event.Stopped, event.Parked, event.Leaving, event.Exit}

type row struct {
	time int64
	// offset is where its event starts in the stream.
	offset        int64
	box           pixels
	width, height int16
	confidence    int16
	kind          uint16
}

func (r *row) frame() event.Size { return event.Size{Width: int(r.width), Height: int(r.height)} }
func (r *row) gone() bool        { return int(r.kind) == len(kinds)-1 }
func (r *row) still() bool       { return r.kind == 2 || r.kind == 3 }

// run sums up rows that share an object, a class and a frame size. An exit is a run of its own.
type run struct {
	identity    uint64
	first, last int64
	// best is the earliest of the most confident.
	best                      row
	bounds                    pixels
	firstRow, rows, nameAt    uint32
	objectLength, classLength uint8
	endsStill                 bool
	// crowd is the most rows at one time, if they are untracked.
	crowd           int32
	leastConfidence int16
}

// entry is a row with what its run knows.
type entry struct {
	row
	// identity is the hash of Identity.
	identity      uint64
	object, class string
}

func entryOf(d *event.Detection, offset int64) entry {
	kind := slices.Index(kinds, d.Kind)
	if kind < 0 || d.Object == "" && d.Kind.Still() { // nothing could end its stay
		kind = slices.Index(kinds, event.Moving)
	}
	return entry{
		row{nanos(d.Time), offset, pixelsOf(d.Box), int16(d.Frame.Width), int16(d.Frame.Height), storedConfidence(d.Confidence), uint16(kind)},
		hash(Identity(d.Object, d.Class)), d.Object, d.Class,
	}
}

// Identity tells one sensor's objects apart. The untracked ones of a class share one.
func Identity(object, class string) string { return cmp.Or(object, "\x00"+class) }

func hash(text string) uint64 {
	sum := fnv.New64a()
	sum.Write([]byte(text))
	return sum.Sum64()
}

func view[T row | run | outline](stored []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(stored))), len(stored)/int(unsafe.Sizeof(*new(T))))
}

func bytesOf[T row | run | outline](items []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(items))), len(items)*int(unsafe.Sizeof(*new(T))))
}

type summary struct {
	runs  []run
	names []byte
}

func readSummary(stored []byte) summary {
	if stored == nil {
		return summary{}
	}
	end := 8 + binary.NativeEndian.Uint64(stored)*uint64(unsafe.Sizeof(run{}))
	return summary{view[run](stored[8:end]), stored[end:]}
}

func (s *summary) object(r *run) []byte { return s.names[r.nameAt:][:r.objectLength] }
func (s *summary) class(r *run) []byte {
	return s.names[r.nameAt+uint32(r.objectLength):][:r.classLength]
}

func decodePage(storedSummary, storedRows []byte) []entry {
	s, rows := readSummary(storedSummary), view[row](storedRows)
	entries := make([]entry, 0, len(rows))
	for i := range s.runs {
		r := &s.runs[i]
		object, class := string(s.object(r)), string(s.class(r))
		for _, each := range rows[r.firstRow:][:r.rows] {
			entries = append(entries, entry{each, r.identity, object, class})
		}
	}
	return entries
}

func compareEntries(a, b *entry) int {
	switch {
	case a.identity != b.identity:
		return cmp.Compare(a.identity, b.identity)
	case a.time != b.time:
		return cmp.Compare(a.time, b.time)
	}
	return cmp.Or(cmp.Compare(a.kind, b.kind), slices.Compare(a.box[:], b.box[:]), cmp.Compare(a.class, b.class), cmp.Compare(a.confidence, b.confidence))
}

// encodePage sorts the entries. Of an event that was sent twice it keeps the copy that truncation reaches last.
func encodePage(entries []entry) (storedSummary, storedRows []byte) {
	sorted := make([]*entry, len(entries))
	for i := range entries {
		sorted[i] = &entries[i]
	}
	slices.SortFunc(sorted, func(a, b *entry) int {
		if order := compareEntries(a, b); order != 0 {
			return order
		}
		return cmp.Compare(b.offset, a.offset)
	})
	sorted = slices.CompactFunc(sorted, func(a, b *entry) bool { return compareEntries(a, b) == 0 })

	var s summary
	var together int32
	rows := make([]row, len(sorted))
	for i, e := range sorted {
		rows[i] = e.row
		if before := sorted[max(i-1, 0)]; i == 0 || before.identity != e.identity || before.class != e.class || before.frame() != e.frame() || before.gone() || e.gone() {
			s.runs = append(s.runs, run{
				identity: e.identity, first: e.time, best: e.row, bounds: e.box, leastConfidence: e.confidence, firstRow: uint32(i),
				nameAt: uint32(len(s.names)), objectLength: uint8(len(e.object)), classLength: uint8(len(e.class)),
			})
			s.names = append(append(s.names, e.object...), e.class...)
		}
		r := &s.runs[len(s.runs)-1]
		if together++; r.rows == 0 || r.last != e.time || e.object != "" {
			together = 1
		}
		if r.rows++; e.confidence > r.best.confidence {
			r.best = e.row
		}
		r.last, r.endsStill, r.bounds = e.time, e.still(), r.bounds.union(e.box)
		r.crowd, r.leastConfidence = max(r.crowd, together), min(r.leastConfidence, e.confidence)
	}
	return slices.Concat(binary.NativeEndian.AppendUint64(nil, uint64(len(s.runs))), bytesOf(s.runs), s.names), bytesOf(rows)
}
