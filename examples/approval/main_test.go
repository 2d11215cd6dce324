//go:build unix

package main

import (
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The demo starts its own program as the service, which here is the test binary.
func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "-serve") {
		main()
	}
	os.Exit(m.Run())
}

func TestABatchOutlivesItsServiceAndADoubleClickDeploysOnce(t *testing.T) {
	var out strings.Builder
	require.NoError(t, demo(&out))
	assert.Regexp(t, `(?s)Deploy paused .*signal: killed.*serves http://127\.0\.0\.1:.*Bash +succeeded.*Deploy succeeded.*Read +succeeded`, out.String())
	assert.Contains(t, out.String(), `release.log holds "built\ndeployed\n"`)
}

func TestTheFirstAnswerToTheRightCallIsFinal(t *testing.T) {
	s, err := openService(t.TempDir())
	require.NoError(t, err)
	defer s.tools.Close()
	server := httptest.NewServer(s.handler())
	defer server.Close()
	for _, step := range [][2]string{
		{"/batches/a/calls/1/yes", "404"},
		{"/batches/a", "Deploy paused"},
		{"/batches/a", "409"},
		{"/batches/a/calls/0/yes", "Deploy paused"},
		{"/batches/a/calls/1/no", "the user said no"},
		{"/batches/a/calls/1/yes", "the user said no"},
		{"/batches/..%2Fjournals%2Fa/calls/1/yes", "404"},
	} {
		reply, err := post(server.URL + step[0])
		require.NoError(t, err)
		assert.Contains(t, reply, step[1], step[0])
	}
}
