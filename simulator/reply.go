package simulator

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bluenviron/gortsplib/v4/pkg/base"
)

// maxReason is the longest reason phrase sent; clients refuse longer ones. The body has the full text.
const maxReason = 200

// reply is an RTSP response. Unlike base.Response it can be written in ways that bend the standard.
type reply struct {
	status  base.StatusCode
	reason  string
	headers [][2]string
	body    string
}

func success() *reply { return &reply{status: base.StatusOK, reason: "OK"} }

// failure puts the cause in the reason phrase, the only part that most clients show.
func failure(status base.StatusCode, cause string) *reply {
	r := &reply{status: status, reason: printable(cause)}
	if len(r.reason) > maxReason {
		r.add("Content-Type", "text/plain")
		r.reason, r.body = r.reason[:maxReason]+"...", r.reason+"\n"
	}
	return r
}

func (r *reply) add(name, value string) { r.headers = append(r.headers, [2]string{name, value}) }

// printable keeps text that came from a client on one line.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, text)
}

func (c *connection) send(request *base.Request, r *reply) error {
	headers := append([][2]string{{"CSeq", headerValue(request, "CSeq")}, {"Server", "Reel simulator"}}, r.headers...)
	if c.session != nil {
		headers = append(headers, [2]string{"Session", fmt.Sprintf("%s;timeout=%d", c.session.id, c.timeout()/time.Second)})
	}
	if r.body != "" {
		headers = append(headers, [2]string{"Content-Length", fmt.Sprint(len(r.body))})
	}
	quirks := c.fault(rtspQuirks)
	text := fmt.Appendf(nil, "RTSP/1.0 %d", r.status)
	if !quirks.is("no-reason") {
		text = fmt.Appendf(text, " %s", r.reason)
	}
	if quirks.is("field-order") {
		slices.Reverse(headers)
	}
	for _, header := range headers {
		text = fmt.Appendf(text, "\r\n%s: %s", header[0], printable(header[1]))
	}
	return c.write(fmt.Appendf(text, "\r\n\r\n%s", r.body))
}

// joinFields makes a header value such as Transport's, whose first field has a fixed place.
func (c *connection) joinFields(fields ...string) string {
	if c.fault(rtspQuirks).is("field-order") {
		slices.Reverse(fields[1:])
	}
	return strings.Join(fields, ";")
}

// sendEndless starts a reply and adds header lines to it until the client hangs up.
func (c *connection) sendEndless(request *base.Request) error {
	err := c.write(fmt.Appendf(nil, "RTSP/1.0 200 OK\r\nCSeq: %s\r\n", printable(headerValue(request, "CSeq"))))
	lines := []byte(strings.Repeat("X-Padding: "+strings.Repeat("x", 100)+"\r\n", 500))
	for err == nil {
		err = c.write(lines)
		time.Sleep(time.Millisecond)
	}
	return err
}

// write may be called from the stream's goroutine too.
func (c *connection) write(data []byte) error {
	if err := c.socket.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	_, err := c.socket.Write(data)
	return err
}
