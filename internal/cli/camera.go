package cli

import (
	"cmp"
	"errors"
	"net"
	"strings"

	"reel/recorder/rtsp"
)

// cameraFlags locate a camera, under the names of the recorder's variables.
type cameraFlags struct {
	CameraURI          string `name:"camera-uri" help:"The camera's URL, instead of the argument." env:"CAMERA_URI" placeholder:"URL"`
	CameraScheme       string `help:"rtsp or rtsps, if there is no URL." env:"CAMERA_SCHEME" default:"rtsp"`
	CameraAddress      string `help:"The camera's host, if there is no URL." env:"CAMERA_ADDRESS"`
	CameraPort         string `help:"Its port, if there is no URL." env:"CAMERA_PORT" default:"554"`
	CameraPath         string `help:"Its path, if there is no URL." env:"CAMERA_PATH" default:"/"`
	CameraUser         string `help:"User name." env:"CAMERA_USER"`
	CameraPassword     string `help:"Password. The variable keeps it out of the process list." env:"CAMERA_PASSWORD"`
	CameraProtocols    string `help:"tcp, or udp for RTP over UDP." env:"CAMERA_PROTOCOLS"`
	TLSCAFile          string `name:"tls-ca-file" help:"PEM certificates to trust for rtsps, instead of the system's." env:"TLS_CA_FILE" placeholder:"FILE"`
	TLSValidationFlags string `name:"tls-validation-flags" help:"0 turns certificate checks off." env:"TLS_VALIDATION_FLAGS"`
}

func (f *cameraFlags) target(url string) (rtsp.Target, error) {
	if url = cmp.Or(url, f.CameraURI); url == "" {
		if f.CameraAddress == "" {
			return rtsp.Target{}, errors.New("give the camera's URL, or set CAMERA_URI or CAMERA_ADDRESS")
		}
		url = f.CameraScheme + "://" + net.JoinHostPort(f.CameraAddress, f.CameraPort) + "/" + strings.TrimPrefix(f.CameraPath, "/")
	}
	target, err := rtsp.ParseTarget(url)
	if err != nil {
		return target, err
	}
	target.User, target.Password = cmp.Or(f.CameraUser, target.User), cmp.Or(f.CameraPassword, target.Password)
	return target, errors.Join(target.SetProtocols(f.CameraProtocols), target.SetTLS(f.TLSCAFile, f.TLSValidationFlags))
}
