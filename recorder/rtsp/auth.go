package rtsp

import (
	"encoding/base64"
	"strings"

	"github.com/icholy/digest"
)

// login answers a camera's challenges.
type login struct {
	user, password string
	basic          bool
	digest         *digest.Challenge
	count          int
}

// accept picks the strongest challenge, and reports whether there is one that can be answered.
func (l *login) accept(challenges []string) bool {
	wasDigest := l.digest != nil
	l.basic, l.digest, l.count = false, nil, 0
	for _, text := range challenges {
		challenge, err := digest.ParseChallenge(text)
		if err == nil && digest.CanDigest(challenge) {
			if l.digest == nil || strings.HasPrefix(strings.ToUpper(challenge.Algorithm), "SHA") {
				l.digest = challenge
			}
		} else if strings.HasPrefix(strings.ToLower(text), "basic") {
			l.basic = !wasDigest
		}
	}
	return l.basic || l.digest != nil
}

// authorization is empty until a challenge has been accepted.
func (l *login) authorization(method, uri string) (string, error) {
	if l.digest != nil {
		l.count++
		answer, err := digest.Digest(l.digest, digest.Options{Method: method, URI: uri, Count: l.count, Username: l.user, Password: l.password})
		if err != nil {
			return "", err
		}
		return answer.String(), nil
	}
	if l.basic {
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(l.user+":"+l.password)), nil
	}
	return "", nil
}
