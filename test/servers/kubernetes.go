package servers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

const kubeconfigFormat = `apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: admin, namespace: default}}]
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: apiserver.crt}}]
users: [{name: admin, user: {token: %s}}]
`

// KubernetesConfig describes an API server. There is nothing to choose.
type KubernetesConfig struct{}

// Kubernetes is an API server and its etcd. It checks and stores objects, and has no nodes to run them.
type Kubernetes struct {
	server
	// Env points kubectl at it, as an administrator.
	Env []string
}

// StartKubernetes returns an API server that is ready for clients. Close it when done.
func StartKubernetes(ctx context.Context, _ KubernetesConfig) (*Kubernetes, error) {
	k := new(Kubernetes)
	if err := k.launch(ctx, "kubernetes", k.prepare); err != nil {
		return nil, err
	}
	return k, nil
}

func (k *Kubernetes) prepare() error {
	ports := make([]int, 3)
	if err := assignPorts(ports); err != nil {
		return err
	}
	store := "http://" + loopback(ports[0])
	peer := "http://" + loopback(ports[1])
	k.processes = []*process{{
		name: "etcd", ports: ports[:2], ready: logged("ready to serve client requests"),
		args: []string{
			"etcd", "--listen-client-urls", store, "--advertise-client-urls", store,
			"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default=" + peer,
		},
	}, {
		name: "kube-apiserver", ports: ports[2:], ready: k.hasNamespace,
		args: []string{
			"kube-apiserver", "--etcd-servers", store, "--cert-dir", k.dir, "--secure-port", strconv.Itoa(ports[2]),
			"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", // which refuses loopback
			"--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--service-account-issuer=sluice",
			// It writes that key for its own certificate.
			"--service-account-key-file=apiserver.key", "--service-account-signing-key-file=apiserver.key",
		},
	}}

	token := rand.Text()
	kubeconfig := filepath.Join(k.dir, "kubeconfig")
	k.Env = []string{"KUBECONFIG=" + kubeconfig, "KUBECACHEDIR=" + filepath.Join(k.dir, "cache")}
	return errors.Join(
		os.WriteFile(filepath.Join(k.dir, "tokens.csv"), []byte(token+",admin,admin,system:masters\n"), 0o600),
		os.WriteFile(kubeconfig, fmt.Appendf(nil, kubeconfigFormat, loopback(ports[2]), token), 0o600))
}

// hasNamespace waits for the default namespace, which is made some time after the port opens.
func (k *Kubernetes) hasNamespace(ctx context.Context, _ string) error {
	for _, path := range []string{"/readyz", "/api/v1/namespaces/default"} {
		kubectl := exec.CommandContext(ctx, "kubectl", "get", "--raw", path)
		kubectl.Env = append(kubectl.Environ(), k.Env...)
		if _, err := run(kubectl); err != nil {
			return err
		}
	}
	return nil
}
