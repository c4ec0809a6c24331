package detect

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/index"
)

func TestRunsThatOverlapOrStopShortCoverEachMomentOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const length = 40
		var p progress
		var visits [length]int
		run := func(begin, end index.Time, budget int) {
			for _, part := range p.undone(begin, end) {
				s := p.extend(part.Begin)
				require.NotNil(t, s.Scene)
				for ; s.End < part.End; s.End++ {
					if budget--; budget < 0 {
						return
					}
					visits[s.End]++
				}
			}
		}
		moment := rapid.Map(rapid.IntRange(0, length), func(n int) index.Time { return index.Time(n) })
		for range 6 {
			run(moment.Draw(t, "begin"), moment.Draw(t, "end"), rapid.IntRange(0, length).Draw(t, "budget"))
		}
		run(0, length, length)
		for at, count := range visits {
			require.Equal(t, 1, count, "at %d", at)
		}
		p.merge()
		require.Len(t, p.Done, 1)
	})
}
