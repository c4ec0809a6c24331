package manifest

import (
	"cmp"
	"net"
	"net/netip"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"reel/internal/clips"
	"reel/recorder"
	"reel/recorder/rtsp"
	"reel/recorder/timeline"
	"reel/retention"
	"reel/store"
	"reel/video"
)

// SubSuffix ends the name of the recording of a camera's small stream.
const SubSuffix = "-sub"

const (
	maintenanceVariable = "PRAVEGA_RETENTION_MAINTENANCE_INTERVAL_SECONDS"
	policyField         = "spec.pravega.retentionPolicy"
	// A smaller limit would hold no video to speak of, so it was meant in another unit.
	leastRetentionBytes = 100_000
	largestCAFile       = 1 << 20
)

var recorderVariables = []string{
	"ALLOW_CREATE_SCOPE", "BUFFER_SIZE_MB", "CAMERA_PASSWORD", "CAMERA_PROTOCOLS", "CAMERA_SCHEME", "CAMERA_USER", "CONTAINER_FORMAT",
	"GST_DEBUG", "LOG_LEVEL", "PRAVEGA_VIDEO_LOG", maintenanceVariable, "TIMESTAMP_SOURCE", "TLS_CA_FILE", "TLS_VALIDATION_FLAGS",
}

// The recorder's variables that a field stands for. To ignore one would record the wrong thing, or keep it too long.
var variablesWithFields = map[string]string{
	"CAMERA_URI": "spec.camera.url", "CAMERA_ADDRESS": "spec.camera.address", "CAMERA_PORT": "spec.camera.port",
	"CAMERA_PATH": "spec.camera.path", "CAMERA_AUDIO": "spec.camera.audio", "PRAVEGA_SCOPE": "metadata.namespace",
	"PRAVEGA_STREAM": "spec.pravega.stream", "PRAVEGA_RETENTION_POLICY_TYPE": policyField,
	"PRAVEGA_RETENTION_DAYS": policyField, "PRAVEGA_RETENTION_BYTES": policyField,
}

var hostName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*\.?$`)

func (r *Resource) completeCamera() error {
	spec := r.Spec
	if err := r.refuse(map[string]bool{"spec.arguments": spec.Arguments != nil, "spec.restartPolicy": spec.RestartPolicy != ""}); err != nil {
		return err
	}
	spec.Camera, spec.Pravega = cmp.Or(spec.Camera, &Camera{}), cmp.Or(spec.Pravega, &Pravega{})
	camera, pravega := spec.Camera, spec.Pravega
	trim(&camera.URL, &camera.Address, &camera.Port, &camera.Path, &camera.SubPath, &camera.Secret, &pravega.Stream, &pravega.RetentionPolicy.Type)
	pravega.Stream = cmp.Or(pravega.Stream, r.Metadata.Name)
	if strings.Contains(pravega.Stream, "/") {
		return r.Problem("spec.pravega.stream", "must be the stream's name alone: its scope is metadata.namespace")
	}
	for _, name := range r.cameraStreams() {
		if err := video.ValidateName(name); err != nil {
			return r.Problem("spec.pravega.stream", "%v", err)
		}
		if clips.Is(name) {
			return r.Problem("spec.pravega.stream", "%s is the name of a clip: choose another", name.Stream)
		}
	}
	env := map[string]string{}
	for _, variable := range spec.Env {
		_, field := r.variable(variable.Name)
		if instead := variablesWithFields[variable.Name]; instead != "" {
			return r.Problem(field, "%s cannot be set here: use %s", variable.Name, instead)
		}
		// The error about a wrong setting quotes it, which would show any secret.
		if variable.ValueFrom != nil && variable.Name != "CAMERA_USER" && variable.Name != "CAMERA_PASSWORD" {
			return r.Problem(field, "a camera takes only CAMERA_USER and CAMERA_PASSWORD from a secret: give %s a value", variable.Name)
		}
		env[variable.Name] = variable.Value
	}
	_, err := r.configs(env)
	return err
}

func (r *Resource) cameraStreams() []store.Name {
	main := store.Name{Scope: r.Metadata.Namespace, Stream: r.Spec.Pravega.Stream}
	if r.Spec.Camera.SubPath == "" {
		return []store.Name{main}
	}
	return []store.Name{main, {Scope: main.Scope, Stream: main.Stream + SubSuffix}}
}

// Recorders configures a camera's recorder, and that of its small stream if it has one. It leaves the store to the caller.
func (r *Resource) Recorders(all Set) ([]recorder.Config, error) {
	env, err := r.Environment(all)
	if err != nil {
		return nil, err
	}
	if name := r.Spec.Camera.Secret; name != "" {
		login, err := r.secret(all, "spec.camera.secret", name)
		if err != nil {
			return nil, err
		}
		if login["username"] == "" {
			return nil, r.Problem("spec.camera.secret", "secret %s has no username: give it the keys username and password", name)
		}
		env["CAMERA_USER"], env["CAMERA_PASSWORD"] = login["username"], login["password"]
	}
	configs, err := r.configs(env)
	if err != nil {
		return nil, err
	}
	caFile := strings.TrimSpace(env["TLS_CA_FILE"])
	_, caField := r.variable("TLS_CA_FILE")
	if info, err := os.Stat(caFile); caFile != "" && (err != nil || !info.Mode().IsRegular() || info.Size() > largestCAFile) {
		return nil, r.Problem(caField, "TLS_CA_FILE must name a PEM file on the server")
	}
	for i := range configs {
		if err := configs[i].Camera.SetTLS(caFile, strings.TrimSpace(env["TLS_VALIDATION_FLAGS"])); err != nil {
			return nil, r.Problem(caField, "%v", err)
		}
	}
	return configs, nil
}

// configs does all that needs neither secrets nor files.
func (r *Resource) configs(env map[string]string) (_ []recorder.Config, err error) {
	streams, camera := r.cameraStreams(), r.Spec.Camera
	main := recorder.Config{Stream: streams[0], Audio: camera.Audio}
	if main.Camera, err = r.target(cmp.Or(strings.TrimSpace(env["CAMERA_SCHEME"]), "rtsp")); err != nil {
		return nil, err
	}
	if main.Retention, err = r.Retention(); err != nil {
		return nil, err
	}
	for _, variable := range r.Spec.Env {
		if complaint := setVariable(&main, variable.Name, strings.TrimSpace(env[variable.Name])); complaint != "" {
			_, field := r.variable(variable.Name)
			return nil, r.Problem(field, "%s: %s", variable.Name, complaint)
		}
	}
	// `echo password | base64` leaves a line break that no camera expects.
	main.Camera.User = cmp.Or(strings.TrimRight(env["CAMERA_USER"], "\r\n"), main.Camera.User)
	main.Camera.Password = cmp.Or(strings.TrimRight(env["CAMERA_PASSWORD"], "\r\n"), main.Camera.Password)
	if camera.SubPath == "" {
		return []recorder.Config{main}, nil
	}
	sub := main
	sub.Stream, sub.Audio = streams[1], false
	if sub.Camera, err = withPath(main.Camera, camera.SubPath); err != nil {
		return nil, r.Problem("spec.camera.subPath", "must be a path such as /stream2, with no host, spaces or #")
	}
	return []recorder.Config{main, sub}, nil
}

func setVariable(config *recorder.Config, name, value string) (complaint string) {
	var err error
	number, numberErr := strconv.ParseInt(value, 10, 32)
	truth, isBool := parseBool(value)
	switch {
	case value == "":
	case name == "CAMERA_PROTOCOLS":
		err = config.Camera.SetProtocols(value)
	case name == "TIMESTAMP_SOURCE":
		config.TimestampSource, err = timeline.ParseSource(value)
	case name == "BUFFER_SIZE_MB":
		if config.BufferSize = number << 20; numberErr != nil || number < 1 {
			return "must be a whole number of MiB, 1 or more"
		}
	case name == maintenanceVariable:
		if config.RetentionInterval = time.Duration(max(0, number)) * time.Second; numberErr != nil {
			return "must be a whole number of seconds"
		}
	case name == "ALLOW_CREATE_SCOPE":
		if config.RequireScope = !truth; !isBool {
			return "must be true or false"
		}
	case name == "CONTAINER_FORMAT" && value != "mp4":
		return "a camera is recorded only as mp4: for MPEG-TS, use a GStreamerPipeline"
	case (name == "FAKESOURCE" || name == "FAKESINK") && truth:
		return "is not supported: try reel simulate and reel probe"
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

func (r *Resource) target(scheme string) (target rtsp.Target, err error) {
	camera := r.Spec.Camera
	if camera.URL != "" {
		if camera.Address+camera.Port+camera.Path != "" {
			return target, r.Problem("spec.camera.url", "stands in for address, port and path: remove either it or them")
		}
		if target, err = rtsp.ParseTarget(camera.URL); err != nil {
			return target, r.Problem("spec.camera.url", "%v", err)
		}
		if port := target.URL.Port(); port != "" && !isPort(port) {
			return target, r.Problem("spec.camera.url", "its port must be from 1 to 65535")
		}
		return target, nil
	}
	host := strings.Trim(camera.Address, "[]")
	_, addressErr := netip.ParseAddr(host)
	port := cmp.Or(camera.Port, "554")
	switch {
	case host == "":
		return target, r.Problem("spec.camera.address", "is missing: give address, port and path, or url: rtsp://host:554/path")
	case addressErr != nil && !hostName.MatchString(host):
		return target, r.Problem("spec.camera.address", "must be a host name or an IP address alone: put a port in port, or a whole URL in url")
	case !isPort(port):
		return target, r.Problem("spec.camera.port", "%.20q is not a port: use a whole number from 1 to 65535", port)
	}
	if target, err = rtsp.ParseTarget(scheme + "://" + net.JoinHostPort(strings.ReplaceAll(host, "%", "%25"), port) + "/"); err != nil {
		_, field := r.variable("CAMERA_SCHEME")
		return target, r.Problem(field, "CAMERA_SCHEME must be rtsp or rtsps")
	}
	if target, err = withPath(target, camera.Path); err != nil {
		return target, r.Problem("spec.camera.path", "must be a path such as /cam/realmonitor, with no host, spaces or #")
	}
	return target, nil
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

// withPath never changes the host, whatever the path holds.
func withPath(target rtsp.Target, path string) (rtsp.Target, error) {
	parsed, err := rtsp.ParseTarget("rtsp://localhost/" + strings.TrimPrefix(path, "/"))
	if err != nil || strings.HasPrefix(strings.ToLower(path), "rtsp") && strings.Contains(path, "://") {
		return target, store.ErrInvalid
	}
	parsed.URL.Scheme, parsed.URL.Host = target.URL.Scheme, target.URL.Host
	target.URL = parsed.URL
	return target, nil
}

// Retention is a camera's policy. It holds for each of its recordings.
func (r *Resource) Retention() (retention.Policy, error) {
	given := r.Spec.Pravega.RetentionPolicy
	policy, err := retention.NewPolicy(given.Type, given.Days, int64(given.Bytes))
	switch {
	case err != nil:
		return policy, r.Problem(policyField, "%v", err)
	case given.Type == "" && (given.Days > 0 || given.Bytes > 0):
		return policy, r.Problem(policyField+".retentionPolicyType", "is missing, so the limit would do nothing: use days, bytes, daysAndBytes or none")
	case policy.MaxBytes > 0 && policy.MaxBytes < leastRetentionBytes:
		return policy, r.Problem(policyField+".retentionBytes", "%d bytes would keep almost nothing: add a unit, as in %[1]dMiB", policy.MaxBytes)
	}
	return policy, nil
}
