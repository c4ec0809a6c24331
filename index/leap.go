package index

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// tzdata keeps this copy of the IERS list current, so a new leap second needs no new Reel.
const systemLeapFile = "/usr/share/zoneinfo/leap-seconds.list"

// leap says that TAI is offset seconds ahead of UTC from a Unix time on.
type leap struct {
	unix, offset int64
}

type leapTable []leap

var leaps = sync.OnceValue(func() leapTable {
	list, _ := os.ReadFile(systemLeapFile) // without tzdata, the known leaps stand
	return knownLeaps().extendedBy(string(list))
})

// knownLeaps starts at 10 s, the offset of 1972, which also serves for earlier times.
func knownLeaps() leapTable {
	table := leapTable{{offset: 10}}
	for _, yearMonth := range []int{
		197207, 197301, 197401, 197501, 197601, 197701, 197801, 197901, 198001, 198107, 198207, 198307, 198507, 198801,
		199001, 199101, 199207, 199307, 199407, 199601, 199707, 199901, 200601, 200901, 201207, 201507, 201701,
	} {
		start := time.Date(yearMonth/100, time.Month(yearMonth%100), 1, 0, 0, 0, 0, time.UTC)
		table = append(table, leap{start.Unix(), table[len(table)-1].offset + 1})
	}
	return table
}

// extendedBy adds the entries of an IERS list that follow on from the table.
func (t leapTable) extendedBy(list string) leapTable {
	for line := range strings.Lines(list) {
		var (
			ntp  uint64
			next leap
		)
		if _, err := fmt.Sscan(line, &ntp, &next.offset); err != nil || ntp > 1<<40 {
			continue
		}
		next.unix = int64(ntp) - NTPEpochOffset
		last := t[len(t)-1]
		if step := next.offset - last.offset; next.unix > last.unix+1 && (step == 1 || step == -1) {
			t = append(t, next)
		}
	}
	return t
}

func (t leapTable) offsetAtUnix(unix int64) int64 {
	for _, l := range slices.Backward(t) {
		if unix >= l.unix {
			return l.offset
		}
	}
	return t[0].offset
}

func (t leapTable) offsetAtTAI(tai int64) (offset int64, inLeap bool) {
	for i := len(t) - 1; i > 0; i-- {
		if tai >= t[i].unix+t[i].offset {
			return t[i].offset, false
		}
		if tai >= t[i].unix+t[i-1].offset {
			return t[i-1].offset, true
		}
	}
	return t[0].offset, false
}
