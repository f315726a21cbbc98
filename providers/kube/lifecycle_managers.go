package kube

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An Autoscaler is a HorizontalPodAutoscaler.
type Autoscaler struct {
	Name string
	// ScaledObject names the KEDA object that made it, if one did.
	ScaledObject string
	// FromZero says that its minimum is zero. Any other rests while the count is zero.
	FromZero bool
}

// Autoscalers implements Reader.
func (c *Client) Autoscalers(ctx context.Context, s Scalable) (found []Autoscaler, err error) {
	all, err := listAll[struct {
		Metadata metav1.ObjectMeta
		Spec     struct {
			MinReplicas    *int
			ScaleTargetRef struct{ Kind, Name string }
		}
	}](ctx, c, "list the autoscalers in "+s.Namespace, pathOf("autoscaling/v2", s.Namespace, "horizontalpodautoscalers"), url.Values{})
	for _, h := range all {
		if aim := h.Spec.ScaleTargetRef; aim.Kind != s.Kind || aim.Name != s.Name {
			continue
		}
		a := Autoscaler{Name: h.Metadata.Name, FromZero: h.Spec.MinReplicas != nil && *h.Spec.MinReplicas == 0}
		if owner := controllerOf(&h.Metadata); owner.Kind == "ScaledObject" {
			a.ScaledObject = owner.Name
		}
		found = append(found, a)
	}
	return found, err
}

func scalableManagers(m metav1.ObjectMeta) (managers []string) {
	application, _, _ := strings.Cut(m.Annotations["argocd.argoproj.io/tracking-id"], ":")
	// By default, older Argo CD marks its objects only with a label that others use too.
	if slices.ContainsFunc(m.ManagedFields, func(f metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(f.Manager, "argocd") }) {
		application = cmp.Or(application, m.Labels["app.kubernetes.io/instance"], "(unnamed)")
	}
	for _, mark := range [][2]string{
		{"the Argo CD application ", cmp.Or(application, m.Labels["argocd.argoproj.io/instance"])},
		{"the Flux Kustomization ", m.Labels["kustomize.toolkit.fluxcd.io/name"]},
		{"the Flux HelmRelease ", m.Labels["helm.toolkit.fluxcd.io/name"]},
		{"the Helm release ", m.Annotations["meta.helm.sh/release-name"]},
	} {
		if mark[1] != "" {
			managers = append(managers, mark[0]+mark[1])
		}
	}
	return managers
}
