// Package monitoring tests the dashboard and the alert rules with Prometheus's own tools.
package monitoring

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"reel/internal/reeltest"
	"reel/simulator"
)

func TestRulesFireWhenTheyShould(t *testing.T) {
	t.Parallel()
	promtool := reeltest.Tool(t, "promtool")
	reeltest.Output(t, exec.Command(promtool, "check", "rules", "--lint-fatal", "alerts.yaml"))
	reeltest.Output(t, exec.Command(promtool, "test", "rules", "alerts_test.yaml"))
}

func decode(t *testing.T, file string, into any) {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, into))
}

// startPrometheus scrapes an appliance with the configuration of the manual, and returns its URL.
func startPrometheus(t *testing.T, a *reeltest.Appliance) string {
	folder := t.TempDir()
	token, config := filepath.Join(folder, "token"), filepath.Join(folder, "prometheus.yaml")
	rules, err := filepath.Abs("alerts.yaml")
	require.NoError(t, err)
	text := strings.NewReplacer("/etc/prometheus/reel-token", token, "/usr/share/reel/deploy/monitoring/alerts.yaml", rules,
		"127.0.0.1:3030", strings.TrimPrefix(a.URL, "http://"), "15s", "1s").Replace(reeltest.ManualExample(t, "monitoring.md", "Prometheus"))
	require.NoError(t, os.WriteFile(config, []byte(text), 0o600))
	require.NoError(t, os.WriteFile(token, []byte(a.NewToken(t, "*", "viewer")+"\n"), 0o600))
	address, err := reeltest.FreeAddress()
	require.NoError(t, err)
	reeltest.Start(t, exec.Command(reeltest.Tool(t, "prometheus"), "--config.file", config, "--storage.tsdb.path", folder, "--web.listen-address", address)).
		Await(t, "ready to receive web requests")
	return "http://" + address
}

func TestEveryQueryFindsDataOnARealAppliance(t *testing.T) {
	t.Parallel()
	camera, err := simulator.Start(simulator.Config{Listen: "127.0.0.1:0"})
	require.NoError(t, err)
	defer camera.Close()
	closed, err := reeltest.FreeAddress()
	require.NoError(t, err)
	a := reeltest.Serve(t, reeltest.Folder(t))
	a.Apply(t, reeltest.CameraManifest("yard", "gate", camera.URL()+"?fault=packet-loss:frame&percent=3")+reeltest.CameraManifest("yard", "away", "rtsp://"+closed)+
		"---\n{kind: GStreamerPipeline, metadata: {name: failing, namespace: yard}, spec: {env: [{name: ENTRYPOINT, value: 'false'}]}}\n")
	prometheus := startPrometheus(t, a)

	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	var alerts struct {
		Groups []struct{ Rules []struct{ Expr string } }
	}
	decode(t, "dashboard.json", &dashboard)
	decode(t, "alerts.yaml", &alerts)
	var queries []string
	variables := strings.NewReplacer("$job", "reel", "$scope", ".+", "$__rate_interval", "1m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	// Most rules find nothing here, so each metric is asked for, with the labels that its rule groups by.
	metric, grouping := regexp.MustCompile(`\breel_\w+`), regexp.MustCompile(`by \(([^)]*)\)`)
	for _, rule := range alerts.Groups[0].Rules {
		var labels strings.Builder
		if by := grouping.FindStringSubmatch(rule.Expr); by != nil {
			for label := range strings.SplitSeq(by[1], ", ") {
				fmt.Fprintf(&labels, `%s!="",`, label)
			}
		}
		own, _, _ := strings.Cut(rule.Expr, "unless on")
		for _, name := range metric.FindAllString(rule.Expr, -1) {
			if strings.Contains(own, name) {
				name += "{" + labels.String() + "}"
			}
			queries = append(queries, name)
		}
	}
	queries = append(queries, `reel_nodes{state="down"}`, `ALERTS{alertname="ReelCameraDown",camera="away"}`)
	require.Greater(t, len(queries), len(dashboard.Panels)+len(alerts.Groups[0].Rules))
	for _, query := range queries {
		reeltest.Eventually(t, "data from "+query, func() bool {
			reply := reeltest.Send(t, http.MethodGet, prometheus+"/api/v1/query?query="+url.QueryEscape(query), "")
			require.Equal(t, http.StatusOK, reply.Status, "%s: %s", query, reply.Body)
			var answer struct{ Data struct{ Result []any } }
			require.NoError(t, json.Unmarshal([]byte(reply.Body), &answer))
			return len(answer.Data.Result) > 0
		})
	}
}
