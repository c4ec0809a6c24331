// Package rtsp holds the conversation with a camera. It forgives what cameras
// get wrong, talks only to the configured host, and runs on its caller's
// goroutine, so that a camera costs no timers and no hand-overs.
package rtsp

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
)

// Target is a camera and how to talk to it.
type Target struct {
	// URL never holds credentials, so it is safe to show.
	URL            *url.URL
	User, Password string
	// UDP asks for RTP over UDP rather than inside the RTSP connection.
	UDP bool
	// TLS configures rtsps. Nil verifies the camera against the system's CAs.
	TLS *tls.Config
}

// A name with a dot, or an address, and then a path: this is surely no part of a password.
var hostThenPath = regexp.MustCompile(`^(\[[^\]]*\]|localhost|[\w-]+(\.[\w-]+)+)(:\d+)?/`)

// hostStart finds the end of the credentials, though they and the path may both hold @ and /.
func hostStart(text string) (start int) {
	for !hostThenPath.MatchString(text[start:]) {
		next := strings.IndexByte(text[start:], '@')
		if next < 0 {
			break
		}
		start += next + 1
	}
	return start
}

// ParseTarget reads an rtsp or rtsps URL. Credentials in it may be percent-encoded,
// or written as they are. Its errors never repeat the URL, which may hold a password.
func ParseTarget(text string) (Target, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), "://")
	if scheme = strings.ToLower(scheme); scheme != "rtsp" && scheme != "rtsps" {
		return Target{}, errors.New("a camera's URL must start with rtsp:// or rtsps://")
	}
	var target Target
	if host := hostStart(rest); host > 0 {
		user, password, _ := strings.Cut(rest[:host-1], ":")
		target.User, target.Password, rest = unescape(user), unescape(password), rest[host:]
	}
	parsed, err := url.Parse(scheme + "://" + rest)
	if err != nil || parsed.Hostname() == "" || parsed.Fragment != "" || strings.ContainsAny(parsed.RawQuery, " \t") {
		return Target{}, errors.New("the camera's URL is malformed: write it as rtsp://host:554/path, with no spaces")
	}
	target.URL = parsed
	return target, nil
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// SecretParameter finds a password that is given as name=value, as some cameras
// take it in the path or the query. Its second group is the password.
var SecretParameter = regexp.MustCompile(`(?i)((?:pass(?:word|wd|phrase)?|pwd|-pw|token|secret|key|auth)=)([^&;\s]+)`)

// String is the URL, less anything that looks like a password.
func (t Target) String() string {
	return SecretParameter.ReplaceAllString(t.URL.String(), "${1}xxxxx")
}

// Format keeps the password out of every way of printing a Target.
func (t Target) Format(out fmt.State, _ rune) { _, _ = out.Write([]byte(t.String())) }

func (t Target) address() string {
	port := "554"
	if t.URL.Scheme == "rtsps" {
		port = "322"
	}
	return net.JoinHostPort(t.URL.Hostname(), cmp.Or(t.URL.Port(), port))
}

// resolve joins a control attribute to a base. Cameras name hosts that cannot be
// reached from here, so the result keeps the base's.
func resolve(base *url.URL, control string) *url.URL {
	text := base.String()
	switch lower := strings.ToLower(control); {
	case control == "" || control == "*":
		return base
	case strings.HasPrefix(lower, "rtsp://") || strings.HasPrefix(lower, "rtsps://"):
		text = control
	case control[0] == '?' && base.RawQuery != "":
		text += "&" + control[1:]
	case control[0] == '?':
		text += control
	case control[0] == '/' && base.Path != "" && strings.HasPrefix(control, base.Path):
		text = "rtsp://host" + control
	default:
		// Servers expect the plain join that common clients make, even after a query.
		text = strings.TrimSuffix(text, "/") + "/" + strings.TrimPrefix(control, "/")
	}
	resolved, err := url.Parse(text)
	if err != nil {
		return base
	}
	resolved.Scheme, resolved.Host, resolved.User = base.Scheme, base.Host, nil
	return resolved
}
