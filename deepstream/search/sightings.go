package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"reel/index"
)

// Absence is how long an object may go unseen, and still be the same sighting.
const Absence = time.Minute

// reach is how much earlier than a sighting an event can be that belongs to it.
const reach = hold + int64(Absence)

// Sighting is one object for as long as it matched a query. Its Detection is the most confident.
// The untracked objects of a class make one sighting together.
type Sighting struct {
	Begin  index.Time `json:"begin"`
	End    index.Time `json:"end"`
	Events int        `json:"events"`
	Detection

	rank rank
}

// Sightings is a page of them, the latest to begin first.
type Sightings struct {
	Sightings []Sighting `json:"sightings"`
	// Next is the Query.After of the following page, if there is one.
	Next string `json:"next,omitempty"`
	Coverage
}

// rank is a sighting's place in the order.
type rank struct {
	begin    int64
	tiebreak uint64
}

func (r rank) compare(o rank) int {
	return cmp.Or(cmp.Compare(o.begin, r.begin), cmp.Compare(o.tiebreak, r.tiebreak))
}

func (r rank) String() string { return fmt.Sprintf("%x-%x", r.begin, r.tiebreak) }

func parseRank(text string) (r rank, err error) {
	if text == "" {
		return rank{math.MaxInt64, 0}, nil
	}
	if _, err := fmt.Sscanf(text, "%x-%x", &r.begin, &r.tiebreak); err != nil {
		return r, errors.New("use the value of next in an earlier answer")
	}
	return r, nil
}

// shortlist keeps the first sightings that follow a rank.
type shortlist struct {
	after rank
	size  int
	kept  []Sighting
	// floor is the rank that a sighting must precede, once the list has been full.
	floor rank
}

func (l *shortlist) trim() {
	slices.SortFunc(l.kept, func(a, b Sighting) int { return a.rank.compare(b.rank) })
	if len(l.kept) >= l.size {
		l.kept, l.floor = l.kept[:l.size], l.kept[l.size-1].rank
	}
}

// Search finds the objects that match a query. It reads back from the query's end only until its page is full.
func (l *Library) Search(ctx context.Context, scope string, q Query) (answer *Sightings, err error) {
	answer = &Sightings{}
	limit := cmp.Or(q.Limit, DefaultLimit)
	list := &shortlist{size: limit + 1, kept: []Sighting{}, floor: rank{begin: -1}}
	if list.after, err = parseRank(q.After); err != nil {
		return answer, err
	}
	answer.Coverage, err = l.eachSensor(ctx, scope, &q, list.gather)
	if answer.Sightings = list.kept; len(list.kept) > limit {
		answer.Sightings, answer.Next = list.kept[:limit], list.kept[limit-1].rank.String()
	}
	return answer, err
}

func (l *shortlist) gather(s *scanner) error {
	sensor := hash(s.source.stream.Stream + "/" + s.sensor)
	offer := func(whole *span) {
		if r := (rank{whole.begin, whole.identity ^ sensor}); r.compare(l.after) > 0 && r.compare(l.floor) < 0 {
			l.kept = append(l.kept, Sighting{timeOf(whole.begin), timeOf(whole.last), int(whole.events), s.detection(whole), r})
			if len(l.kept) >= 2*l.size {
				l.trim()
			}
		}
	}
	// open has the sightings that earlier events may still lengthen.
	open := map[uint64]*span{}
	closeFrom := func(begin int64) {
		for identity, whole := range open {
			if whole.begin >= begin {
				offer(whole)
				delete(open, identity)
			}
		}
		l.trim()
	}
	closedAt, settled := int64(math.MaxInt64), int64(0)
	err := s.scan(math.MaxInt64, func(earlier *span) {
		whole := open[earlier.identity]
		if whole == nil || whole.begin-earlier.last > int64(Absence) {
			if whole != nil {
				offer(whole)
			}
			open[earlier.identity] = new(*earlier)
			return
		}
		if whole.begin, whole.events = earlier.begin, whole.events+earlier.events; earlier.best.confidence >= whole.best.confidence {
			whole.best, whole.class = earlier.best, earlier.class
		}
	}, func(pageEnd int64) bool {
		if pageEnd <= closedAt-reach/2 {
			closeFrom(pageEnd + reach)
			closedAt = pageEnd
		}
		if l.floor.begin >= pageEnd+reach {
			settled = pageEnd + reach
		}
		return settled == 0
	})
	closeFrom(settled)
	return err
}
