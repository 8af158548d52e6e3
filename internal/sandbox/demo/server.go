// Package demo is the small OData API with which the sandbox answers the starter project's sample host.
package demo

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"
)

// Host is the name that the API stands in for.
const Host = "api.example.com"

// Server serves one handler's run over HTTPS on 127.0.0.1.
type Server struct {
	Port        int
	Certificate string // for Host, in PEM
	server      *http.Server
}

// Start starts a server. It calls visit once, at the first good request, to learn how many runs came before.
func Start(visit func() (earlier int, err error)) (*Server, error) {
	certificate, err := selfSigned()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{
		Port:        listener.Addr().(*net.TCPAddr).Port,
		Certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})),
		server:      &http.Server{Handler: newHandler(visit), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)},
	}
	go func() {
		_ = s.server.Serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}))
	}() // until Close
	return s, nil
}

// Close stops serving.
func (s *Server) Close() error { return s.server.Close() }

func selfSigned() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "snowship sandbox"}, DNSNames: []string{Host},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 0, 8),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, err
}

func newHandler(visit func() (int, error)) http.Handler {
	records := sync.OnceValues(func() ([]record, error) {
		earlier, err := visit()
		return employees(earlier), err
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		q, err := parseQuery(r.URL.Query())
		switch {
		case r.URL.Path != "/v2/employees":
			refuse(w, http.StatusNotFound, "the sandbox's demo API has only /v2/employees")
		case user == "" || password == "":
			w.Header().Set("WWW-Authenticate", `Basic realm="demo"`)
			refuse(w, http.StatusUnauthorized, "the sandbox's demo API takes basic authentication, with any user and password")
		case r.Method != http.MethodGet:
			w.Header().Set("Allow", http.MethodGet)
			refuse(w, http.StatusMethodNotAllowed, "the sandbox's demo API takes only GET")
		case err != nil:
			refuse(w, http.StatusBadRequest, err.Error())
		default:
			if all, err := records(); err != nil {
				refuse(w, http.StatusInternalServerError, err.Error())
			} else {
				reply(w, http.StatusOK, map[string]any{"value": q.apply(all)})
			}
		}
	})
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]any{"error": map[string]string{"code": http.StatusText(status), "message": message}})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a client that has gone needs no answer
}
