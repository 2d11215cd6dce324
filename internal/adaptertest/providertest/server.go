package providertest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// Model starts a loopback server that streams each response of the conversation in turn.
func (api API) Model() *httptest.Server {
	queue := make(chan []string, len(conversation))
	for _, script := range conversation {
		queue <- api.Frames(script)
	}
	close(queue)
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { send(w, <-queue...) }))
}

func send(w http.ResponseWriter, frames ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, frame := range frames {
		_, _ = io.WriteString(w, frame)
	}
	_ = http.NewResponseController(w).Flush()
}

func serve(t testing.TB, handler http.HandlerFunc) Endpoint {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Endpoint{URL: server.URL, Client: server.Client()}
}

func serveJSON(t testing.TB, body string) Endpoint {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body)
	})
}

// memory answers without a socket, and keeps the request.
type memory struct {
	contentType, body string
	request           []byte
}

func (m *memory) endpoint() Endpoint {
	return Endpoint{URL: "http://127.0.0.1", Client: &http.Client{Transport: m}}
}

func (m *memory) RoundTrip(r *http.Request) (*http.Response, error) {
	defer r.Body.Close()
	m.request, _ = io.ReadAll(r.Body)
	return &http.Response{
		StatusCode: http.StatusOK,
		Header:     http.Header{"Content-Type": {m.contentType}},
		Body:       io.NopCloser(strings.NewReader(m.body)),
		Request:    r,
	}, nil
}

func streamFromMemory(frames ...string) Endpoint {
	return (&memory{contentType: "text/event-stream", body: strings.Join(frames, "")}).endpoint()
}
