package fmp4

import (
	"math"

	"reel/index"
)

// Rescale converts a time of either sign between two timescales, to the nearest tick.
func Rescale(ticks int64, from, to uint32) int64 {
	if ticks < 0 {
		return -Rescale(-max(ticks, -math.MaxInt64), from, to)
	}
	return int64(min(index.Rescale(uint64(ticks), uint64(from), uint64(to)), math.MaxInt64))
}
