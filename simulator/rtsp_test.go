package simulator

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/Eyevinn/mp4ff/avc"
	"github.com/Eyevinn/mp4ff/hevc"
	"github.com/bluenviron/gortsplib/v4/pkg/auth"
	"github.com/bluenviron/gortsplib/v4/pkg/base"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRequestsOutOfPlace(t *testing.T) {
	simulate(t, Config{Path: "live/"}, func(t *testing.T, r rig) {
		const url = "rtsp://127.0.0.1:1/live"
		c := r.dial("")
		for i, step := range []struct {
			method, url, header string
			status              int
		}{
			{"OPTIONS", "*", "", 200},
			{"DESCRIBE", "*", "", 400},
			{"DESCRIBE", cameraURL(""), "", 404},
			{"PLAY", url, "", 454},
			{"RECORD", url, "", 501},
			{"SETUP", url + "/trackID=1", overTCP, 404},
			{"SETUP", url + "/trackID=9", overTCP, 404},
			{"SETUP", url, "", 461},
			{"SETUP", url, "Transport: RTP/AVP;multicast", 461},
			{"SETUP", url, overTCP + ";interleaved=300-301", 461},
			{"SETUP", url + "/trackID=0", overTCP + ";interleaved=6-7", 200},
			{"SETUP", url + "/trackID=0", overTCP, 455},
			{"PLAY", url, "Session: other", 454},
			{"PLAY", url, "", 200},
			{"PLAY", url, "", 200},
		} {
			assert.Equal(t, step.status, c.do(step.method, step.url, strings.FieldsFunc(step.header, func(rune) bool { return false })...).status(), i)
		}
		assert.Equal(t, 30, len(where(c.after(second).rtp(t, 3), func(p rtpPacket) bool { return p.Marker })))
	})
}

func TestSDPParams(t *testing.T) {
	eachCodec(t, func(t *testing.T, r rig, codec Codec) {
		// spsOf returns the SDP, its SPS and the one in the stream.
		spsOf := func(query string) (sdp string, announced, inBand []byte) {
			c := r.dial(query).play()
			defer c.socket.Close()
			announced, err := base64.StdEncoding.DecodeString(firstMatch(`sprop-(?:sps|parameter-sets)=([^,;\r]*)`, c.sdp))
			require.NoError(t, err)
			for _, p := range c.after(second).rtp(t, videoTrack) {
				if codec.role(p.Payload) == roleSPS {
					inBand = p.Payload
				}
			}
			return c.sdp, announced, inBand
		}
		parse := func(sps []byte) (err error) {
			if codec == H264 {
				_, err = avc.ParseSPSNALUnit(sps, true)
			} else {
				_, err = hevc.ParseSPSNALUnit(sps)
			}
			return err
		}
		_, right, inBand := spsOf("")
		require.NoError(t, parse(right))
		assert.Equal(t, right, inBand)

		sdp, _, inBand := spsOf("fault=sdp-params:absent")
		assert.NotContains(t, sdp, "sprop")
		assert.Equal(t, right, inBand)

		sdp, _, _ = spsOf("fault=sdp-params:empty")
		assert.Regexp(t, `sprop-[a-z-]+=\r`, sdp)

		_, announced, _ := spsOf("fault=sdp-params:garbage")
		assert.Error(t, parse(announced))

		_, announced, inBand = spsOf("fault=sdp-params:outdated")
		assert.NoError(t, parse(announced))
		assert.NotEqual(t, right, announced)
		assert.Equal(t, right, inBand)

		_, announced, inBand = spsOf("fault=sdp-params:sdp-only")
		assert.Equal(t, right, announced)
		assert.Nil(t, inBand)
	})
}

func TestOddDescriptions(t *testing.T) {
	simulate(t, Config{}, func(t *testing.T, r rig) {
		healthy := r.dial("").play().sdp
		for query, pattern := range map[string]string{
			"sdp-malformed:origin":     `\no=- 1\r`,
			"sdp-malformed:connection": `\nc=IN\r`,
			"sdp-malformed:aac-config": `MPEG4-GENERIC.*\na=fmtp:104 .*indexdeltalength=3\r`,
			"sdp-malformed:metadata":   `(?s)m=application.*m=video`,
			"sdp-malformed:talk-back":  `(?s)m=audio.*a=sendonly`,
			"sdp-malformed:send-only":  `(?s)m=video.*a=sendonly`,
			"audio-g711:g726":          `a=rtpmap:97 G726-32/8000`,
			"rtsp-quirks:absolute":     `a=control:rtsp://127.0.0.1:1/.*/trackID=0\r`,
			"rtsp-quirks:private":      `a=control:rtsp://127.0.0.2:1/`,
			"rtsp-quirks:query":        `a=control:trackID=0\?token=reel\r`,
			"rtsp-quirks:no-control":   `a=framerate:30\r\n$`,
		} {
			c := r.dial("fault=" + query).play()
			assert.Regexp(t, pattern, c.sdp)
			assert.NotRegexp(t, pattern, healthy)
			got := c.after(second)
			assert.Len(t, got.pictures(t, H264), 30, query)
			assert.Equal(t, strings.Contains(query, "g726"), slices.ContainsFunc(got, func(a arrival) bool { return a.channel > 1 }), query)
			c.socket.Close()
		}
	})
}

func TestOddReplies(t *testing.T) {
	simulate(t, Config{}, func(t *testing.T, r rig) {
		for variant, pattern := range map[string]string{
			"query":       `^RTSP/1.0 404 `,
			"no-reason":   `^RTSP/1.0 200\r\n`,
			"field-order": `(?s)Transport: RTP/AVP/TCP;ssrc=\w+;interleaved=0-1;unicast\r.*CSeq: 1\r\n\r\n$`,
		} {
			c := r.dial("fault=rtsp-quirks:" + variant)
			assert.Regexp(t, pattern, c.do("SETUP", c.url+"/trackID=0", overTCP).head)
		}
	})
}

// login answers a challenge with gortsplib's client, or by RFC 7616 itself for qop, which that lacks.
func login(t *testing.T, challenge, url, password string) string {
	if strings.Contains(challenge, "qop") {
		algorithm, nonce := firstMatch(`algorithm=([\w-]+)`, challenge), firstMatch(`nonce="(\w+)"`, challenge)
		h := map[string]authScheme{"MD5": "md5", "SHA-256": "sha256"}[algorithm].hash
		response := h(h("user:"+realm+":"+password) + ":" + nonce + ":00000001:abc:auth:" + h("DESCRIBE:"+url))
		return fmt.Sprintf(`Authorization: Digest username="user", realm=%q, nonce=%q, uri=%q, algorithm=%s, qop=auth, nc=00000001, cnonce="abc", response=%q`,
			realm, nonce, url, algorithm, response)
	}
	sender := auth.Sender{WWWAuth: base.HeaderValue{challenge}, User: "user", Pass: password}
	require.NoError(t, sender.Initialize())
	parsed, err := base.ParseURL(url)
	require.NoError(t, err)
	request := base.Request{Method: base.Describe, URL: parsed}
	sender.AddAuthorization(&request)
	return "Authorization: " + request.Header["Authorization"][0]
}

func TestAuthVariants(t *testing.T) {
	simulate(t, Config{}, func(t *testing.T, r rig) {
		for variant, pattern := range map[string]string{
			"basic": `^Basic realm=`, "md5": `^Digest .*nonce="\w+"$`, "md5-qop": `MD5, qop="auth"$`,
			"sha256": `SHA-256$`, "sha256-qop": `SHA-256, qop="auth"$`,
		} {
			query := "fault=auth-variants:" + variant
			c := r.dial(query)
			c.must("OPTIONS", c.url)
			assert.Equal(t, 401, c.do("SETUP", c.url, overTCP).status())
			challenge := c.do("DESCRIBE", c.url).header("WWW-Authenticate")
			assert.Regexp(t, pattern, challenge)
			assert.Equal(t, 401, c.do("DESCRIBE", c.url, login(t, challenge, c.url, "wrong")).status())
			c.must("DESCRIBE", c.url, login(t, challenge, c.url, FaultPassword))
			assert.Equal(t, 1, r.ledger(query).AuthFailures)
		}
		c := r.dial("fault=auth-variants:sha256:md5:basic")
		assert.Equal(t, 3, strings.Count(c.do("DESCRIBE", c.url).head, "WWW-Authenticate"))
		c.must("DESCRIBE", c.url, login(t, `Basic realm="x"`, c.url, FaultPassword))
	})
}
