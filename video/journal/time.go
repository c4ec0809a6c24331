package journal

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/valyala/fastjson"

	"reel/index"
)

// JSON is a message without what its writer put around it. C programs often count the string's terminator.
func JSON(message []byte) []byte {
	return bytes.TrimRight(bytes.TrimPrefix(message, []byte("\ufeff")), "\x00")
}

// FrameTime is the time of the frame that a DeepStream message speaks of. It prefers videoPath's
// TAI nanoseconds, which name the very frame. Other programs put a path or a small number there.
func FrameTime(message *fastjson.Value) (index.Time, error) {
	const earliest, latest = 1e17, 9e18 // 1973 and 2255
	tai := message.GetInt64("videoPath")
	if quoted, err := strconv.ParseInt(string(message.GetStringBytes("videoPath")), 10, 64); err == nil {
		tai = quoted
	}
	if tai >= earliest && tai <= latest {
		return index.Time(tai), nil
	}
	timestamp := string(message.GetStringBytes("@timestamp"))
	at, err := index.ParseTime(timestamp)
	if err == nil && (at.UTC().Unix() <= 0 || at > latest) {
		err = fmt.Errorf("%s is not between 1970 and 2255", timestamp)
	}
	return at, err
}
