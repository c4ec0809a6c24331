package manifest

import (
	"encoding/json"
	"regexp"
	"strings"

	"reel/recorder/rtsp"
)

// Mask stands in for a password. Sent back, it means "as it was".
const Mask = "xxxxx"

var (
	secretName = regexp.MustCompile(`(?i)pass|pwd|token|secret|credential|key$`)
	// The second group is the password.
	urlPassword = regexp.MustCompile(`(://[^\s:/]*:)(\S+)@`)
)

// MaskText hides what looks like a password in a URL, a command or a line of output.
func MaskText(text string) string {
	return replacePasswords(text, func(password string) string {
		if placeholder.FindString(password) == password { // its value is hidden instead
			return password
		}
		return Mask
	})
}

func replacePasswords(text string, replace func(password string) string) string {
	for _, pattern := range []*regexp.Regexp{urlPassword, rtsp.SecretParameter} {
		text = pattern.ReplaceAllStringFunc(text, func(match string) string {
			at := pattern.FindStringSubmatchIndex(match)
			return match[:at[4]] + replace(match[at[4]:at[5]]) + match[at[5]:]
		})
	}
	return text
}

// SecretNames guesses which variables and arguments hold passwords: by their names, and by where the command has them.
func (r *Resource) SecretNames() (isSecret func(name string) bool) {
	command, _ := r.variable(Entrypoint)
	inPlace := map[string]bool{}
	replacePasswords(command, func(password string) string {
		for _, match := range placeholder.FindAllStringSubmatch(password, -1) {
			inPlace[match[1]] = true
		}
		return password
	})
	return func(name string) bool { return inPlace[name] || secretName.MatchString(name) }
}

// Clone is a deep copy.
func (r *Resource) Clone() *Resource {
	clone := &Resource{origin: r.origin}
	_ = json.Unmarshal(r.encoded(), clone) // it reads what it wrote
	return clone
}

// Equal reports whether two resources say the same.
func (r *Resource) Equal(other *Resource) bool { return string(r.encoded()) == string(other.encoded()) }

func (r *Resource) encoded() []byte {
	encoded, _ := json.Marshal(r) // Parse admits no number that JSON cannot hold
	return encoded
}

// rewrite replaces each text that may hold a password. It passes the text, and the same masked.
func (r *Resource) rewrite(replace func(field, text, masked string) string) {
	for key, value := range r.StringData {
		r.StringData[key] = replace("stringData."+key, value, Mask)
	}
	if r.Spec == nil {
		return
	}
	isSecret := r.SecretNames()
	named := func(field, name, text string) string {
		if text != "" && isSecret(name) {
			return replace(field, text, Mask)
		}
		return replace(field, text, MaskText(text))
	}
	if camera := r.Spec.Camera; camera != nil {
		camera.URL = replace("spec.camera.url", camera.URL, maskURL(camera.URL))
		camera.Path, camera.SubPath = named("spec.camera.path", "", camera.Path), named("spec.camera.subPath", "", camera.SubPath)
	}
	for i, variable := range r.Spec.Env {
		r.Spec.Env[i].Value = named("spec.env."+variable.Name, variable.Name, variable.Value)
	}
	for name, value := range r.Spec.Arguments {
		r.Spec.Arguments[name] = named("spec.arguments."+name, name, value)
	}
}

// maskURL allows for a user name or a password with any characters, as the recorder does.
func maskURL(text string) string {
	scheme, rest, _ := strings.Cut(text, "://")
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		if user, _, hasPassword := strings.Cut(rest[:at], ":"); hasPassword {
			text = scheme + "://" + user + ":" + Mask + rest[at:]
		}
	}
	return rtsp.SecretParameter.ReplaceAllString(text, "${1}"+Mask)
}

// Masked is a copy that is safe to show.
func (r *Resource) Masked() *Resource {
	clone := r.Clone()
	clone.rewrite(func(_, _, masked string) string { return masked })
	return clone
}

// Unmasked undoes Masked in the fields that were not edited since. former is nil for a new resource.
func (r *Resource) Unmasked(former *Resource) (clone *Resource, err error) {
	type showing struct{ field, masked string }
	hidden := map[showing]string{}
	if former != nil {
		former.Clone().rewrite(func(field, text, masked string) string {
			hidden[showing{field, masked}] = text
			return text
		})
	}
	clone = r.Clone()
	clone.rewrite(func(field, text, masked string) string {
		if original, found := hidden[showing{field, text}]; found {
			return original
		}
		if text == Mask || masked != Mask && (strings.Contains(text, ":"+Mask+"@") || strings.Contains(text, "="+Mask)) {
			err = r.Problem(field, "holds %s in place of a password: write the password itself, or use a Secret", Mask)
		}
		return text
	})
	if err == nil && r.Kind == KindPipeline { // the mask may have covered a ${NAME}
		err = clone.CheckPipeline()
	}
	return clone, err
}
