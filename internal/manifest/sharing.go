package manifest

import (
	"slices"
	"strings"
)

// ExposedSecrets refuses the first pipeline to use a secret that cameras already name. A scope's operator may have
// pointed those at a host of their own, so the pipeline's admin must vouch for them by applying them too.
func ExposedSecrets(before Set, wanted []*Resource) (problems []error) {
	vouched := map[ID]bool{}
	for _, resource := range wanted {
		vouched[resource.ID()] = true
	}
	guarded, senders := map[ID]bool{}, map[ID][]string{}
	for id, resource := range before {
		for _, secret := range resource.Secrets() {
			if id.Kind == KindPipeline {
				guarded[secret] = true
			} else if !vouched[id] {
				senders[secret] = append(senders[secret], id.Name)
			}
		}
	}
	for _, pipeline := range wanted {
		for _, secret := range pipeline.Secrets() {
			if pipeline.Kind != KindPipeline || guarded[secret] || senders[secret] == nil {
				continue
			}
			cameras := slices.Compact(slices.Sorted(slices.Values(senders[secret])))
			problems = append(problems, pipeline.Problem("spec.env",
				"secret %s is also the login of camera %s (%d in all), which sends it to the host that it names: use another secret, or check the cameras and apply them together with the pipeline",
				secret.Name, strings.Join(cameras[:min(3, len(cameras))], ", "), len(cameras)))
			break
		}
	}
	return problems
}
