package operator

import (
	"context"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"reel/internal/manifest"
)

// A Secret with this label gives cameras all of its keys. Any other gives only a login, or else the
// right to make a camera would be the right to send any token of the namespace to any host.
const cameraSecretLabel, cameraSecretType = "sdp.dellemc.com/type", "camera"

// secretKey is a value that a resource cannot do without.
type secretKey struct{ secret, key string }

func neededKeys(resource *manifest.Resource) (needed []secretKey) {
	if camera := resource.Spec.Camera; camera != nil && camera.Secret != "" {
		needed = append(needed, secretKey{camera.Secret, corev1.BasicAuthUsernameKey})
	}
	for _, variable := range resource.Spec.Env {
		if from := variable.ValueFrom; from != nil {
			needed = append(needed, secretKey{from.SecretKeyRef.Name, from.SecretKeyRef.Key})
		}
	}
	return needed
}

func (n *namespace) secretWith(ctx context.Context, needed secretKey) (*corev1.Secret, *obstacle) {
	secret := &corev1.Secret{}
	if err := n.kube.Get(ctx, kube.ObjectKey{Namespace: n.name, Name: needed.secret}, secret); err != nil {
		return nil, because(reasonSecret, "%v", err)
	}
	if _, found := secret.Data[needed.key]; !found {
		return nil, because(reasonSecret, "Secret %q has no key %q", needed.secret, needed.key)
	}
	return secret, nil
}

// loginsOf turns the Secrets that a camera names into Reel's.
func (n *namespace) loginsOf(ctx context.Context, camera *manifest.Resource) (logins []*manifest.Resource, _ *obstacle) {
	for _, needed := range neededKeys(camera) {
		secret, obstacle := n.secretWith(ctx, needed)
		if obstacle != nil {
			return nil, obstacle
		}
		login := marked(&manifest.Resource{
			APIVersion: manifest.KindSecret.APIVersion(), Kind: manifest.KindSecret,
			Metadata: manifest.Metadata{Name: secret.Name, Namespace: n.name}, StringData: map[string]string{},
		})
		for key, value := range secret.Data {
			isLogin := key == corev1.BasicAuthUsernameKey || key == corev1.BasicAuthPasswordKey
			switch allowed := isLogin || secret.Labels[cameraSecretLabel] == cameraSecretType; {
			case allowed && utf8.Valid(value):
				login.StringData[key] = string(value)
			case allowed && (isLogin || key == needed.key):
				return nil, because(reasonSecret, "key %q of Secret %q is not text: under data, values are in base64", key, secret.Name)
			case key == needed.key:
				return nil, because(reasonSecret, "Secret %q gives a camera only its username and password: for %q, label it %s=%s",
					secret.Name, key, cameraSecretLabel, cameraSecretType)
			}
		}
		if needed.key == corev1.BasicAuthUsernameKey && login.StringData[needed.key] == "" {
			return nil, because(reasonSecret, "the username in Secret %q is empty", secret.Name)
		}
		logins = append(logins, login)
	}
	return logins, nil
}
