package kubetest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"net"
	"testing"
	"time"

	"firebreak/internal/imagetest"
	"firebreak/internal/testbox"
)

// One key serves TLS, and signs users' certificates and service accounts' tokens.
const (
	certFile = home + "/ca.crt"
	keyFile  = home + "/ca.key"
)

// KubeconfigFor applies rbacYAML, if any, and returns the path of a kubeconfig
// for a subject of kind User.
func (c *Cluster) KubeconfigFor(t *testing.T, user, rbacYAML string) string {
	t.Helper()
	if rbacYAML != "" {
		c.Apply(t, rbacYAML)
	}
	authority, err := tls.LoadX509KeyPair(certFile, keyFile)
	testbox.Must(t, err)
	cert, key := issue(t, &x509.Certificate{Subject: pkix.Name{CommonName: user}}, &authority)
	return writeKubeconfig(t, map[string]any{"client-certificate-data": cert, "client-key-data": key})
}

func writeAuthority(t *testing.T) {
	t.Helper()
	cert, key := issue(t, &x509.Certificate{Subject: pkix.Name{CommonName: "kubetest"},
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		IPAddresses: []net.IP{net.ParseIP("127.0.0.1"), net.ParseIP(serviceIP), net.ParseIP(imagetest.BoxIP)}}, nil)
	write(t, "ca.crt", string(cert))
	write(t, "ca.key", string(key))
}

// issue returns a certificate and its key in PEM. With no authority it signs itself.
func issue(t *testing.T, template *x509.Certificate, authority *tls.Certificate) (cert, key []byte) {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testbox.Must(t, err)
	if authority == nil {
		authority = &tls.Certificate{Leaf: template, PrivateKey: private}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	cert, err = x509.CreateCertificate(rand.Reader, template, authority.Leaf, private.Public(), authority.PrivateKey)
	testbox.Must(t, err)
	key, err = x509.MarshalECPrivateKey(private)
	testbox.Must(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: key})
}

func writeKubeconfig(t *testing.T, credentials map[string]any) string {
	t.Helper()
	user, err := json.Marshal(credentials)
	testbox.Must(t, err)
	return write(t, rand.Text()+".kubeconfig", `apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "`+Server+`", certificate-authority: `+certFile+`}}]
users: [{name: test, user: `+string(user)+`}]
`)
}
