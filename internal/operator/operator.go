// Package operator makes Reel's cameras, and the pods of pipelines, match the objects in Kubernetes.
//
// It uses no finalizers, so no deletion hangs while it or Reel is away. Each pass compares a whole
// namespace with its scope instead, which also refills a Reel that has come back empty.
package operator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	kube "sigs.k8s.io/controller-runtime/pkg/client"
	kubeconfig "sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"reel/internal/client"
	"reel/internal/manifest"
)

const (
	operatorName = "reel-operator"
	// Tries to serve a namespace, and looks at whether it still exists, are this many intervals apart.
	pauseFactor = 3
)

// Config needs every field. The tags are for kong.
type Config struct {
	Namespaces  []string      `help:"The namespaces to serve. Each is the scope of the same name." required:"" env:"REEL_NAMESPACES" placeholder:"NAME"`
	Server      string        `help:"Reel's URL. REEL_TOKEN holds a token with the role operator in those scopes." required:"" env:"REEL_SERVER" placeholder:"URL"`
	PodTemplate string        `help:"A pod template in YAML, whose first container has the built-in image and the store's variables." required:"" env:"REEL_POD_TEMPLATE" placeholder:"FILE"`
	Interval    time.Duration `help:"The least time between two looks at how the cameras are doing." default:"2s" env:"REEL_INTERVAL"`

	Token string    `kong:"-"`
	Log   io.Writer `kong:"-"`
}

func (c Config) check() error {
	for _, name := range c.Namespaces {
		if validation.IsDNS1123Label(name) != nil {
			return fmt.Errorf("%q is not the name of a namespace", name)
		}
	}
	switch {
	case len(c.Namespaces) == 0:
		return errors.New("name at least one namespace with --namespaces")
	case strings.TrimSpace(c.Token) == "":
		return errors.New("set REEL_TOKEN to a token of Reel's")
	case c.Interval <= 0:
		return errors.New("--interval must be above 0")
	}
	return nil
}

// Run serves the namespaces until ctx ends. It finds the cluster as kubectl does, or from within a pod.
func Run(ctx context.Context, config Config) error {
	if err := config.check(); err != nil {
		return err
	}
	template, err := readPodTemplate(config.PodTemplate)
	if err != nil {
		return err
	}
	// The libraries tell of every step of starting and stopping.
	logger, quiet := slog.New(slog.NewTextHandler(config.Log, nil)), slog.NewTextHandler(config.Log, &slog.HandlerOptions{Level: slog.LevelWarn})
	log.SetLogger(logr.FromSlogHandler(quiet))
	klog.SetSlogLogger(slog.New(quiet))
	cluster, err := kubeconfig.GetConfig()
	if err != nil {
		return err
	}
	core, err := corev1client.NewForConfig(cluster)
	if err != nil {
		return err
	}
	var served sync.WaitGroup
	for _, name := range slices.Compact(slices.Sorted(slices.Values(config.Namespaces))) {
		served.Go(func() {
			wait.UntilWithContext(ctx, func(ctx context.Context) {
				n := &namespace{
					name: name, interval: config.Interval, template: template, logger: logger.With("namespace", name),
					reel: client.Client{URL: config.Server, Token: strings.TrimSpace(config.Token)}, namespaces: core.Namespaces(),
				}
				if n.isDeleted(ctx) {
					n.clearScope(ctx)
				} else if err := n.serve(ctx, cluster); err != nil && ctx.Err() == nil {
					n.logger.Error("cannot serve the namespace; trying again", "error", err)
				}
			}, pauseFactor*config.Interval)
		})
	}
	served.Wait()
	return nil
}

// serve gives the namespace a manager and a lease of its own, so that one that is deleted or forbidden holds up no other.
func (n *namespace) serve(ctx context.Context, cluster *rest.Config) error {
	ofPipelines, err := labels.Parse(pipelineLabel)
	if err != nil {
		return err
	}
	runner, err := manager.New(cluster, manager.Options{
		Cache: cache.Options{
			DefaultNamespaces: map[string]cache.Config{n.name: {}},
			DefaultTransform:  cache.TransformStripManagedFields(),
			ByObject: map[kube.Object]cache.ByObject{
				&corev1.Pod{}:    {Label: ofPipelines},
				&corev1.Secret{}: {Field: fields.OneTermNotEqualSelector("type", "helm.sh/release.v1")},
			},
		},
		Client:         kube.Options{Cache: &kube.CacheOptions{Unstructured: true}},
		Metrics:        metrics.Options{BindAddress: "0"},
		Logger:         log.Log.WithValues("namespace", n.name),
		LeaderElection: true, LeaderElectionID: operatorName, LeaderElectionNamespace: n.name, LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return err
	}
	n.kube, n.events = runner.GetClient(), runner.GetEventRecorder(operatorName)
	wholeNamespace := handler.EnqueueRequestsFromMapFunc(func(context.Context, kube.Object) []reconcile.Request {
		return []reconcile.Request{{}}
	})
	specChanges := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	err = builder.ControllerManagedBy(runner).Named(operatorName).WithOptions(controller.Options{SkipNameValidation: new(true)}).
		Watches(blank(manifest.KindCamera), wholeNamespace, specChanges).
		Watches(blank(manifest.KindPipeline), wholeNamespace, specChanges).
		Watches(&corev1.Secret{}, wholeNamespace).
		Watches(&appsv1.StatefulSet{}, wholeNamespace).
		Watches(&batchv1.Job{}, wholeNamespace).
		Watches(&corev1.Pod{}, wholeNamespace).
		// With nothing in the namespace there is no event, though there may be cameras to remove.
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			n.logger.Info("serving")
			queue.Add(reconcile.Request{})
			return nil
		})).
		Complete(n)
	if err != nil {
		return err
	}
	ctx, stop := n.untilDeleted(ctx)
	defer stop()
	return runner.Start(ctx)
}
