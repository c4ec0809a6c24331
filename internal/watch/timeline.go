package watch

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"reel/store"
	"reel/video"
)

const (
	defaultSteps = "1000"
	maxSteps     = 10_000
)

// Gap is a stretch without video, or several that are too close together to draw apart.
type Gap struct {
	video.Interval
	Count int `json:"count"`
	// Seconds is the time without video, which is all of the interval if Count is 1.
	Seconds float64 `json:"seconds"`
}

// timeline lists the gaps that touch a range. The reply's size follows the
// number of steps that the range is drawn in, and not the number of gaps.
func timeline(c *gin.Context, view *video.View, allowed video.Interval) error {
	begin, beginErr := timeParameter(c, "begin", view.First.Time)
	end, endErr := timeParameter(c, "end", max(begin, view.Last.Time)+1)
	if err := errors.Join(beginErr, endErr); err != nil {
		return err
	}
	if begin >= end {
		return fmt.Errorf("%w range: begin (%s) is not before end (%s)", store.ErrInvalid, begin, end)
	}
	steps, err := strconv.Atoi(c.DefaultQuery("steps", defaultSteps))
	if err != nil || steps < 1 || steps > maxSteps {
		return fmt.Errorf("%w steps: give a whole number from 1 to %d", store.ErrInvalid, maxSteps)
	}
	var gaps []video.Interval
	if within := (video.Interval{Begin: max(begin, allowed.Begin), End: min(end, allowed.End)}); within.Begin < within.End {
		if gaps, err = view.Gaps(c.Request.Context(), within); err != nil {
			return err
		}
	}
	c.JSON(http.StatusOK, gin.H{"gaps": merge(gaps, end.Sub(begin)/time.Duration(steps))})
	return nil
}

// merge joins gaps for as long as they fit in one step together.
func merge(gaps []video.Interval, step time.Duration) []Gap {
	merged := []Gap{}
	for _, gap := range gaps {
		if len(merged) == 0 || gap.End.Sub(merged[len(merged)-1].Begin) > step {
			merged = append(merged, Gap{Interval: gap})
		}
		last := &merged[len(merged)-1]
		last.End = gap.End
		last.Count++
		last.Seconds += gap.End.Sub(gap.Begin).Seconds()
	}
	return merged
}
