package etcd_test

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/server/v3/embed"

	"github.com/toolbatch/toolbatch/pathlock/locktest"
)

func newCluster(t *testing.T) []*server {
	servers, configs := make([]*server, 3), make([]*embed.Config, 3)
	var peers []string
	var reserved []net.Listener
	for i := range configs {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		reserved = append(reserved, listener)
		peer := []url.URL{{Scheme: "http", Host: listener.Addr().String()}}
		c := memberConfig(t.TempDir())
		c.Name, c.ListenPeerUrls, c.AdvertisePeerUrls = fmt.Sprint("m", i), peer, peer
		c.TickMs, c.ElectionMs = 50, 500
		configs[i], peers = c, append(peers, c.Name+"="+peer[0].String())
	}
	for i, c := range configs {
		c.InitialCluster = strings.Join(peers, ",")
		reserved[i].Close()
		member, err := embed.StartEtcd(c)
		require.NoError(t, err)
		servers[i] = &server{t: t}
		servers[i].member.Store(member)
		t.Cleanup(servers[i].stop)
	}
	for _, s := range servers {
		<-s.member.Load().Server.ReadyNotify()
	}
	return servers
}

func TestLocksSurviveTheDeathOfTheLeader(t *testing.T) {
	t.Parallel()
	servers := newCluster(t)
	leader := slices.IndexFunc(servers, func(s *server) bool {
		member := s.member.Load().Server
		return member.Leader() == member.MemberID()
	})
	require.NotEqual(t, -1, leader)
	client := servers[(leader+1)%3].link().client
	a, b := open(t, client, 0), open(t, servers[(leader+2)%3].link().client, 0)
	held := hold(t, a, "/ws/a")
	waiter := queue(b, "/ws/a")
	awaitKeys(t, client, 2)

	servers[leader].stop()
	hold(t, b, "/ws/b")
	requireTaken(t, a, "/ws/b")
	assert.False(t, isLost(held))
	assert.Empty(t, waiter)
	held.Release()
	require.NoError(t, <-waiter)

	require.NoError(t, b.Close())
	require.NoError(t, locktest.TestLocker(a, open(t, servers[(leader+2)%3].link().client, time.Minute)))
}
