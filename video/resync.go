package video

import (
	"context"
	"errors"
	"time"

	"reel/index"
	"reel/store"
)

// FindKeyFrame searches damaged data for the next indexed key frame, or returns
// limit. It takes only a header whose time could follow notBefore, and whose frame
// ends at another header or at the limit.
func (r *Reader) FindKeyFrame(ctx context.Context, offset, limit int64, notBefore index.Time) (int64, error) {
	const (
		block      = 64 << 10
		longestGap = 20 * 365 * 24 * time.Hour
	)
	buffer := make([]byte, min(block+HeaderSize-1, max(0, limit-offset)))
	for ; offset+HeaderSize <= limit; offset += block {
		bytes := buffer[:min(int64(len(buffer)), limit-offset)]
		if err := store.ReadFull(ctx, r.data, bytes, offset); errors.Is(err, store.ErrCorrupt) {
			continue
		} else if err != nil {
			return 0, err
		}
		for at := 0; at+HeaderSize <= len(bytes); at++ {
			const flagsEnd = 11
			if bytes[at]|bytes[at+1]|bytes[at+2]|bytes[at+3] != 0 || !index.Flags(bytes[at+flagsEnd]).Has(index.Indexed|index.RandomAccess) {
				continue
			}
			frame, err := parseHeader([HeaderSize]byte(bytes[at:]), offset+int64(at))
			plausible := err == nil && frame.Time > notBefore && (notBefore == 0 || frame.Time.Sub(notBefore) < longestGap)
			if plausible && r.startsFrame(ctx, frame.End, limit) {
				return frame.Offset, nil
			}
		}
	}
	return limit, nil
}

func (r *Reader) startsFrame(ctx context.Context, offset, limit int64) bool {
	if offset+HeaderSize > limit {
		return offset == limit
	}
	_, err := r.FrameStart(ctx, offset, 0)
	return err == nil
}
