package timeline

const (
	// A clock runs at the wrong rate if it gains or loses more than this in each of so many windows running.
	wrongPerWindow = 16 * millisecond
	wrongWindows   = 5
)

// pace corrects a camera whose clock is further off than steering can follow,
// such as one that stamps 25 frames a second whatever it sends.
type pace struct {
	factor float64
	// The run of windows in which the track has kept gaining on arrival, or losing.
	windows         int
	gained, elapsed int64
}

// judge takes what the track gained in one window, and reports whether the factor has changed.
func (p *pace) judge(gain, length int64) bool {
	if abs(gain) <= wrongPerWindow || (gain > 0) != (p.gained > 0) {
		*p = pace{factor: p.factor}
	}
	if abs(gain) <= wrongPerWindow {
		return false
	}
	if p.windows, p.gained, p.elapsed = p.windows+1, p.gained+gain, p.elapsed+length; p.windows < wrongWindows {
		return false
	}
	const furthest = 1000
	rate := max(float64(p.elapsed+p.gained)/float64(p.elapsed), 1.0/furthest)
	*p = pace{factor: min(max(p.factor/rate, 1.0/furthest), furthest)}
	return true
}
