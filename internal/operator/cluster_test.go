package operator

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	kube "sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"reel/internal/reeltest"
)

var chart = filepath.Join(reeltest.Root(), "deploy", "helm", "reel")

// cluster is a real control plane on loopback, with no nodes.
type cluster struct {
	kube.Client
	folder, address string
	// adminConfig is the path of a kubeconfig.
	adminConfig string
}

func freeAddress(t *testing.T) string {
	address, err := reeltest.FreeAddress()
	require.NoError(t, err)
	return address
}

func (c *cluster) write(t *testing.T, name, content string) string {
	path := filepath.Join(c.folder, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (c *cluster) kubeconfig(t *testing.T, user, token string) string {
	return c.write(t, user+".kubeconfig", fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "test",
		"clusters": [{"name": "test", "cluster": {"server": "https://%s", "certificate-authority": "apiserver.crt"}}],
		"users": [{"name": "test", "user": {"token": %q}}],
		"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "yard"}}]}`, c.address, token))
}

func startCluster(t *testing.T) *cluster {
	log.SetLogger(logr.Discard())
	c := &cluster{folder: t.TempDir(), address: freeAddress(t)}
	etcd, peer := "http://"+freeAddress(t), "http://"+freeAddress(t)
	reeltest.Start(t, c.command(t, "etcd", "--data-dir", filepath.Join(c.folder, "etcd"), "--unsafe-no-fsync", "--log-level=error", "--logger=zap",
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer))

	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	encoded, err := x509.MarshalECPrivateKey(key)
	require.NoError(t, err)
	signingKey, token := c.write(t, "signing.key", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encoded}))), rand.Text()
	host, port, _ := net.SplitHostPort(c.address)
	reeltest.Start(t, c.command(t, "kube-apiserver", "--etcd-servers", etcd, "--cert-dir", c.folder,
		"--bind-address", host, "--advertise-address", host, "--secure-port", port, "--endpoint-reconciler-type=none",
		"--service-account-key-file", signingKey, "--service-account-signing-key-file", signingKey, "--service-account-issuer", "https://"+c.address,
		"--token-auth-file", c.write(t, "tokens", token+",admin,admin,system:masters"), "--authorization-mode=RBAC",
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement", "--service-cluster-ip-range=10.0.0.0/24", "--enable-priority-and-fairness=false"))
	c.adminConfig = c.kubeconfig(t, "admin", token)
	reeltest.Eventually(t, "kube-apiserver", func() bool {
		config, err := clientcmd.BuildConfigFromFlags("", c.adminConfig)
		if err == nil {
			config.QPS = -1
			c.Client, err = kube.New(config, kube.Options{})
		}
		return err == nil && isReady(t, config)
	})
	return c
}

func isReady(t *testing.T, config *rest.Config) bool {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	return err == nil && client.RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error() == nil
}

// startControllers comes after the CRDs, as the garbage collector looks for new kinds only twice a minute.
func (c *cluster) startControllers(t *testing.T) {
	reeltest.Start(t, c.command(t, "kube-controller-manager", "--kubeconfig", c.adminConfig, "--secure-port=0", "--leader-elect=false", "--kube-api-qps=1000",
		"--controllers=statefulset,deployment,replicaset,job,garbagecollector,serviceaccount"))
}

func (c *cluster) command(t *testing.T, tool string, args ...string) *exec.Cmd {
	command := exec.Command(reeltest.Tool(t, tool), args...)
	command.Env = []string{"HOME=" + c.folder, "KUBECONFIG=" + c.adminConfig}
	return command
}

// succeed runs kubectl or helm. The line is split at white space.
func (c *cluster) succeed(t *testing.T, line string, stdin ...string) string {
	t.Helper()
	return reeltest.Output(t, c.commandLine(t, line, stdin))
}

// fail returns what the command complained of.
func (c *cluster) fail(t *testing.T, line string, stdin ...string) string {
	t.Helper()
	process := reeltest.Run(t, c.commandLine(t, line, stdin))
	require.NotZero(t, process.ProcessState.ExitCode(), line)
	return process.Stderr()
}

func (c *cluster) commandLine(t *testing.T, line string, stdin []string) *exec.Cmd {
	words := strings.Fields(line)
	command := c.command(t, words[0], words[1:]...)
	command.Dir, command.Stdin = chart, strings.NewReader(strings.Join(stdin, "\n---\n"))
	return command
}

func (c *cluster) apply(t *testing.T, documents ...string) {
	t.Helper()
	c.succeed(t, "kubectl apply -f -", documents...)
}
