package rtsp

import (
	"bytes"
	"net/textproto"
	"regexp"
	"strconv"
	"strings"

	"reel/recorder/rtpread"
)

// message is a reply, or one of the rare requests that a camera sends.
type message struct {
	// status is zero for a request.
	status int
	header textproto.MIMEHeader
	body   []byte
}

var (
	replyLine   = regexp.MustCompile(`^RTSP/\d\.\d[ \t]+(\d{3})`)
	requestLine = regexp.MustCompile(`^[A-Z_]+ \S+ RTSP/\d\.\d`)
	startPrefix = regexp.MustCompile(`^[A-Z_]{3}[ -~]*\r?$`)
)

// parseMessage returns a size as rtpread.Handler's Message does. It takes bare
// line feeds, a missing reason phrase and lines that are no header.
func parseMessage(data []byte) (msg message, size int) {
	const longestStartLine = 4096
	if data[0] < 'A' || data[0] > 'Z' {
		return msg, -1
	}
	line, rest, whole := bytes.Cut(data, []byte("\n"))
	if !whole && startPrefix.Match(line[:min(len(line), longestStartLine)]) {
		return msg, 0
	}
	if match := replyLine.FindSubmatch(line); match != nil && whole {
		msg.status, _ = strconv.Atoi(string(match[1]))
	} else if !whole || !requestLine.Match(line) {
		return msg, -1
	}
	msg.header = textproto.MIMEHeader{}
	for {
		if line, rest, whole = bytes.Cut(rest, []byte("\n")); !whole {
			return msg, 0
		}
		if line = bytes.TrimSpace(line); len(line) == 0 {
			break
		}
		if name, value, found := strings.Cut(string(line), ":"); found {
			msg.header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	length, _ := strconv.ParseUint(msg.header.Get("Content-Length"), 10, 32)
	if length > uint64(len(rest)) || length > rtpread.MaxMessageSize {
		return msg, 0
	}
	msg.body = bytes.Clone(rest[:length])
	return msg, len(data) - len(rest) + int(length)
}

// parameters reads "first;name=value;flag", as in Session, Transport and fmtp. Names come back in lower case.
func parameters(text string) map[string]string {
	values := map[string]string{}
	for field := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(field, "=")
		values[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(value)
	}
	return values
}

// numberPair reads "4-5", or "4" for the same.
func numberPair(text string) (first, second int, ok bool) {
	low, high, _ := strings.Cut(text, "-")
	first, err := strconv.Atoi(low)
	if err != nil {
		return 0, 0, false
	}
	if second, err = strconv.Atoi(high); err != nil {
		second = first + 1
	}
	return first, second, true
}
